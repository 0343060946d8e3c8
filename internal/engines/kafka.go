package engines

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/segmentio/kafka-go"

	"hoplog/internal/engines/child"
)

//go:embed kafka.pom.xml
var kafkaPOM []byte

const (
	kafkaVersion = "4.1.1"
	// kafkaDigest covers the jars that kafka.pom.xml brings, in the order of their names.
	kafkaDigest = "xGBb25qdlT/+/cxBA7ayzPmlaWXlrD7RJUCj7CJNQYQa6Bl3Eqo8GUFuzrEKw5xbsGfpWoV4sDLBLcSpkf4OTQ=="
	// kafkaClusterID can be the same everywhere: a local broker never meets another.
	kafkaClusterID = "aG9wbG9nLWxvY2FsLWthZg"
)

// kafkaProperties configure a single node that is both broker and controller.
const kafkaProperties = `process.roles=broker,controller
node.id=1
controller.quorum.voters=1@%[2]s
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://%[1]s,CONTROLLER://%[2]s
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
log.dirs=data
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
log.cleaner.dedupe.buffer.size=8388608
num.network.threads=2
num.io.threads=4
`

func kafkaJars(ctx context.Context, progress io.Writer) (string, error) {
	return cached(ctx, progress, "Apache Kafka (45 MB)", "kafka@"+kafkaVersion, "libs", func(scratch string) error {
		if err := os.WriteFile(filepath.Join(scratch, "pom.xml"), kafkaPOM, 0o600); err != nil {
			return err
		}
		err := runTool(ctx, scratch, "maven", "mvn", "--batch-mode", "--quiet", "--strict-checksums",
			"org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=libs")
		if err != nil {
			return err
		}
		entries, err := os.ReadDir(filepath.Join(scratch, "libs"))
		if err != nil {
			return err
		}
		jars := make([]string, len(entries))
		for i, entry := range entries {
			jars[i] = filepath.Join(scratch, "libs", entry.Name())
		}
		return verify(kafkaDigest, jars...)
	})
}

func (s *Set) startKafka(ctx context.Context) error {
	java, err := lookTool("java", "default-jre-headless")
	if err != nil {
		return err
	}
	jars, err := kafkaJars(ctx, s.opts.Progress)
	if err != nil {
		return err
	}
	e := s.newEngine("kafka", syscall.SIGTERM)
	if err := e.awaitVacant(ctx); err != nil {
		return err
	}
	port, portErr := s.state.port("kafka")
	controllerPort, controllerErr := s.state.port("kafka_controller")
	if err := errors.Join(portErr, controllerErr); err != nil {
		return err
	}
	broker := child.Addr(port)
	properties := fmt.Sprintf(kafkaProperties, broker, child.Addr(controllerPort)) + strings.Join(s.opts.KafkaProperties, "\n")
	if err := os.WriteFile(filepath.Join(e.home, "server.properties"), []byte(properties), 0o600); err != nil {
		return err
	}
	command := func(args ...string) *exec.Cmd {
		// The quick compiler is enough: the broker's work is mostly the kernel's.
		jvm := []string{"-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Dlog4j2.level=WARN", "-cp", jars + "/*"}
		cmd := exec.Command(java, append(jvm, args...)...)
		cmd.Dir = e.home
		return cmd
	}
	if !exists(filepath.Join(e.home, "data", "meta.properties")) {
		if err := runCommand(command("kafka.tools.StorageTool", "format", "--cluster-id="+kafkaClusterID, "--config", "server.properties")); err != nil {
			return fmt.Errorf("create the Kafka data (it needs Java 17 or later): %w", err)
		}
	}
	e.launch = func(home, output *os.File) (*child.Process, error) {
		cmd := command("kafka.Kafka", "server.properties")
		cmd.Stdout, cmd.Stderr = output, output
		cmd.ExtraFiles = []*os.File{home}
		return child.Start(cmd, syscall.SIGKILL) // a clean stop takes seconds, which the next start would wait for
	}
	e.ready = func(ctx context.Context) error { return kafkaReady(ctx, broker) }
	s.Kafka, s.KafkaBrokers = e, []string{broker}
	return e.Start(ctx)
}

func kafkaReady(ctx context.Context, broker string) error {
	conn, err := kafka.DialContext(ctx, "tcp", broker)
	if err != nil {
		return err
	}
	defer conn.Close()
	deadline, _ := ctx.Deadline()
	if err := conn.SetDeadline(deadline); err != nil {
		return err
	}
	brokers, err := conn.Brokers()
	if err == nil && len(brokers) == 0 {
		err = errors.New("the broker has not registered yet")
	}
	return err
}
