package accounts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/account"
)

// AdminKeyFile is the name, in the data folder, of the file that holds the first owner's API key.
const AdminKeyFile = "admin.key"

// Bootstrap gives an empty database its first workspace and an owner's key, which it leaves in dir. On any other
// database it does nothing, so a revoked key stays revoked. Of several processes that start at once, one does the work.
func (s *Service) Bootstrap(ctx context.Context, dir string) error {
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `LOCK TABLE installation IN SHARE ROW EXCLUSIVE MODE`); err != nil {
			return err
		}
		var done bool
		if err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM installation)`).Scan(&done); err != nil || done {
			return err
		}
		// The file comes before the commit: a process that dies in between leaves a key that the next start adopts,
		// never a database whose only key is lost.
		secret, err := ensureKeyFile(dir)
		if err != nil {
			return err
		}
		workspace, err := insertWorkspace(ctx, tx, "My workspace")
		if err != nil {
			return err
		}
		if _, err := insertKey(ctx, tx, Operator(workspace), NewKey{Name: AdminKeyFile, Scope: account.Admin}, secret); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `INSERT INTO installation (first_workspace) VALUES ($1)`, workspace)
		return err
	})
	if err != nil {
		return fmt.Errorf("creating the first workspace: %w", err)
	}
	return nil
}

// Operator returns the principal of someone who has the database itself, acting on one workspace.
func Operator(workspace uint64) account.Principal {
	return account.Principal{Workspace: workspace, Role: account.Owner, Name: operator, Operator: true}
}

// ensureKeyFile returns the key in dir, writing a new one unless a whole one is there. Either way it is on disk.
func ensureKeyFile(dir string) (string, error) {
	path := filepath.Join(dir, AdminKeyFile)
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	secret := strings.TrimSpace(string(content))
	if !wellFormed(secret) {
		secret = newKeySecret()
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, AdminKeyFile+".*") // mode 0600
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(secret + "\n")
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return "", err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return "", err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	return secret, errors.Join(folder.Sync(), folder.Close())
}
