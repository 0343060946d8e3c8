package links

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"hoplog/internal/account"
	"hoplog/internal/command/codes"
	"hoplog/internal/fault"
	"hoplog/internal/link"
)

// Draft is a request for a new link.
type Draft struct {
	link.Settings
	Code        string `json:"code,omitzero" doc:"An alias: 2 to 30 letters, digits, hyphens or underscores. Generated if left out." example:"spring-sale"`
	Domain      string `json:"domain,omitzero" doc:"One of the workspace's domains. The main host by default."`
	Password    string `json:"password,omitzero" doc:"Visitors must type it. At most 256 characters."`
	UTMTemplate string `json:"utm_template,omitzero" doc:"The name of a saved template, which fills the utm fields left empty."`
	Generator   string `json:"generator,omitzero" doc:"random, counter, sequential, hash, snowflake or snowflake-compact."`
	CodeLength  int    `json:"code_length,omitzero" doc:"4 to 30 characters; 7 by default."`
	MaxLength   int    `json:"max_length,omitzero" doc:"The most characters in the whole short URL. A generated code shrinks to fit."`

	// IdempotencyKey makes a repeat of this draft within a day give the first one's link.
	IdempotencyKey string `json:"-"`
	// Ensure accepts a link that already has this Code and URL, and the password and options that are given.
	Ensure bool `json:"-"`
}

// creation is a checked link on its way into a transaction.
type creation struct {
	item
	link        link.Link
	generate    codes.Request // used if the link has no code
	proposals   []string      // codes to try, in order
	rounds      int           // how often all proposals were taken
	idempotency idempotency
	// accepts says whether a link that holds the code already will do. It may be nil.
	accepts func(existing *link.Link) bool
}

// Create makes links. The error concerns the call as a whole; each link has its own in its Result.
func (s *Service) Create(ctx context.Context, who account.Principal, drafts []Draft) ([]Result, error) {
	passwords, err := newHashes(column(drafts, func(d Draft) string { return d.Password }))
	if err != nil {
		return nil, err
	}
	templates, creations := map[string]link.UTM{}, make([]*creation, len(drafts))
	results, err := s.createEach(ctx, who, len(drafts), false, func(i int) (_ *creation, err error) {
		draft := &drafts[i]
		if err := s.fillUTM(ctx, who, draft, templates); err != nil {
			return nil, err
		}
		creations[i], err = s.fromDraft(ctx, who, draft, passwords)
		return creations[i], err
	})
	verified := map[[2]string]bool{}
	for i, result := range results {
		if result.Err == nil {
			results[i].Err = s.checkFulfils(ctx, result, &drafts[i], &creations[i].link, verified)
		}
	}
	return results, err
}

// Import stores links from elsewhere with their exact codes, creation times, click totals and password hashes. It
// checks them as Create does, except that any reachable code is allowed. A link with no code gets one from the hash
// generator, so that importing it again finds it. A dry run gives the same results and stores nothing.
func (s *Service) Import(ctx context.Context, who account.Principal, links []link.Link, dryRun bool) ([]Result, error) {
	// An import goes on for minutes after its request was let in.
	var allowed bool
	if err := s.Pool.QueryRow(ctx, `SELECT has_access($1, $2)`, who.Workspace, who.User).Scan(&allowed); err != nil || !allowed {
		return nil, cmp.Or[error](err, errShutOut)
	}
	return s.createEach(ctx, who, len(links), dryRun, func(i int) (*creation, error) {
		c := &creation{link: links[i]}
		l := &c.link
		l.ID, l.Workspace, l.CreatedBy = 0, who.Workspace, cmp.Or(l.CreatedBy, who.Name)
		errs := []error{s.Policy.Check(&l.Settings), link.CheckText("created_by", &l.CreatedBy, link.MaxTitle), checkOwnCodes(l)}
		errs = append(errs, link.CheckRecordTime("created_at", l.CreatedAt), link.CheckRecordTime("updated_at", l.UpdatedAt))
		for _, code := range l.Codes {
			errs = append(errs, link.CheckImportedCode("code", code))
		}
		if err := cmp.Or(errs...); err != nil || len(l.Codes) > 0 {
			return c, err
		}
		// One address may be listed twice, for a flyer and for a poster; and a link may be edited between two imports.
		row := strings.Join(append([]string{l.URL, l.Title}, l.Tags...), "\n")
		c.generate = codes.Request{Generator: codes.Hash, Workspace: l.Workspace, URL: row}
		c.accepts = func(existing *link.Link) bool { return existing.URL == l.URL || existing.Version > 1 }
		return c, s.propose(ctx, c, 1)
	})
}

func (s *Service) createEach(
	ctx context.Context, who account.Principal, n int, dryRun bool, prepare func(int) (*creation, error),
) ([]Result, error) {
	if err := checkBatch(n); err != nil {
		return nil, err
	}
	results := make([]Result, n)
	creations := make([]*creation, 0, n)
	for i := range results {
		c, err := prepare(i)
		if err != nil && !isRefusal(err) {
			return nil, err
		}
		if results[i].Err = err; err == nil {
			c.result = &results[i]
			creations = append(creations, c)
		}
	}
	next := func(pending []*creation) (*job, error) { return s.createJob(ctx, pending, dryRun) }
	if err := settle(ctx, s, who.Workspace, creations, next); err != nil {
		return nil, err
	}
	return results, nil
}

func (s *Service) fromDraft(ctx context.Context, who account.Principal, d *Draft, passwords hashes) (c *creation, err error) {
	c = &creation{link: link.Link{Workspace: who.Workspace, CreatedBy: who.Name, Settings: d.Settings}}
	l := &c.link
	if err := s.Policy.Check(&l.Settings); err != nil {
		return nil, err
	}
	if l.Domain, err = s.Site.Domain("domain", d.Domain); err != nil {
		return nil, err
	}
	if c.idempotency, err = d.idempotency(who.Workspace); err != nil {
		return nil, err
	}
	if d.Code != "" || d.Ensure {
		err = s.useAlias(c, d)
	} else {
		err = s.useGenerator(ctx, c, d)
	}
	if err != nil {
		return nil, err
	}
	l.PasswordHash, err = s.hash(ctx, who.Workspace, passwords, d.Password)
	return c, err
}

func (s *Service) useAlias(c *creation, d *Draft) error {
	l := &c.link
	l.Codes, l.Aliases = []string{d.Code}, []string{d.Code}
	if d.Ensure {
		c.accepts = func(existing *link.Link) bool { return existing.URL == l.URL }
	}
	if d.Generator != "" || d.CodeLength != 0 {
		return fault.Field(fault.Invalid, "code", "cannot be given together with generator or code_length")
	}
	if length := len(s.Site.ShortURL(l.Domain, d.Code)); d.MaxLength != 0 && length > d.MaxLength {
		return tooShort(length)
	}
	return link.CheckAlias("code", d.Code)
}

func (s *Service) useGenerator(ctx context.Context, c *creation, d *Draft) error {
	l := &c.link
	c.generate = codes.Request{
		Generator: cmp.Or(d.Generator, s.Generator), Length: d.CodeLength, Workspace: l.Workspace, URL: l.URL,
	}
	prefix := len(s.Site.ShortURL(l.Domain, ""))
	if d.MaxLength != 0 {
		c.generate.MaxLength = cmp.Or(max(d.MaxLength, 0)-prefix, -1)
	}
	if c.generate.Generator == codes.Hash {
		// A link that lacks the password or the expiry asked for must not be passed off as the one wanted.
		options := string(toJSON(&l.Options))
		c.accepts = func(existing *link.Link) bool {
			return existing.URL == l.URL && existing.PasswordHash == l.PasswordHash && string(toJSON(&existing.Options)) == options
		}
	}
	err := s.propose(ctx, c, 1)
	if noRoom, ok := errors.AsType[*codes.NoRoomError](err); ok {
		return tooShort(prefix + noRoom.Shortest)
	}
	return err
}

func tooShort(shortest int) error {
	return fault.Field(fault.Invalid, "max_length", "is too small: the shortest URL possible has %d characters", shortest)
}

// propose replaces a creation's proposals with the generator's next n.
func (s *Service) propose(ctx context.Context, c *creation, n int) error {
	c.proposals = c.proposals[:0]
	for range n {
		code, err := s.Generators.Next(ctx, c.generate)
		if err != nil {
			return err
		}
		c.generate.Attempt++
		c.proposals = append(c.proposals, code)
	}
	return nil
}

func (s *Service) fillUTM(ctx context.Context, who account.Principal, d *Draft, templates map[string]link.UTM) (err error) {
	name := strings.TrimSpace(d.UTMTemplate)
	if name == "" {
		return nil
	}
	template, ok := templates[name]
	if !ok {
		if template, err = s.template(ctx, who, name); err != nil {
			return err
		}
		templates[name] = template
	}
	d.UTM.Fill(template)
	return nil
}
