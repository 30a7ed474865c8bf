package provider

import (
	"encoding/json"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/call/secret"
	"github.com/driftstat/driftstat/internal/suite"
)

const typedKey = "Zq81xT04mmKe"

func loadConfig(t *testing.T, config string) *suite.Suite {
	t.Helper()
	s, err := load(t, t.TempDir(), "provider: command\nconfig: "+strings.ReplaceAll(config, "KEY", typedKey))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestATypedSecretReachesNeitherALogNorAWorker(t *testing.T) {
	for _, config := range []string{
		`{command: [agent, --api-key, KEY]}`,
		`{command: [agent, --token=KEY]}`,
		`{command: [curl, -H, "Authorization: Bearer KEY"]}`,
		`{command: [curl, -u, "me:KEY"]}`,
		`{command: [sh, -c, "agent --db postgres://me:KEY@db/x"]}`,
		`{command: [sh, -c, "GH_PAT='KEY' agent"]}`,
		`{body: '{"q": "{{prompt}}", "api_key": "KEY"}'}`,
		`{headers: {X-JWT: KEY}}`,
		`{env: {DATABASE: "Server=db;User Id=me;Password=KEY;"}}`,
		`{env: {DATABASE: "Server=db;Pwd=KEY"}}`,
	} {
		s := loadConfig(t, config)
		if forWorker := valueText(s); strings.Contains(forWorker, typedKey) || !strings.Contains(forWorker, secret.Mask) {
			t.Errorf("%s is stored as %s", config, valueText(s.Target))
		}
	}
}

func TestALogKeepsNoFreeFormSetting(t *testing.T) {
	s := loadConfig(t, `{command: [agent, KEY], env: {X: KEY}, url: "http://h/hooks/KEY", headers: {X-Pin: KEY},
  body: {a: [KEY, "${TEAM} KEY"]}, output: json}`)
	s.Judge = s.Target
	logged := valueText(s.ForLog())
	if strings.Contains(logged, typedKey) || !strings.Contains(logged, `"output":"json"`) || !strings.Contains(logged, "${TEAM}") {
		t.Errorf("the log has %s", logged)
	}
	if !strings.Contains(valueText(s), typedKey) {
		t.Error("the suite itself was changed")
	}
	if _, err := Open(t.Context(), s, s.ForLog().Target); err == nil || !strings.Contains(err.Error(), "--suite") {
		t.Errorf("opening a digest gave %v", err)
	}
}

func TestEveryStoredFormOfAConfigResumesAndNoOther(t *testing.T) {
	s := loadConfig(t, `{command: [agent, --api-key, KEY, --depth, 3], env: {DB_PASS: KEY, MODE: "${MODE}-1"}}`)
	// As the first release stored it, with the secrets that it overlooked.
	old := `{"command": ["agent", "--api-key", "KEY", "--depth", 3], "env": {"DB_PASS": "KEY", "MODE": "${MODE}-1"}}`
	old = strings.ReplaceAll(old, "KEY", typedKey)
	for stored, same := range map[string]bool{
		old:                        true,
		valueText(s.Target.Config): true,
		valueText(s.ForLog().ForLog().Target.Config):      true,
		strings.ReplaceAll(old, typedKey, "An0therKey99"): true,
		strings.Replace(old, "3]", "4]", 1):               false,
		strings.Replace(old, "agent", "other", 1):         false,
	} {
		var config suite.Config
		if err := json.Unmarshal([]byte(stored), &config); err != nil {
			t.Fatal(err)
		}
		if reflect.DeepEqual(config.Behaviour(), s.Target.Config.Behaviour()) != same {
			t.Errorf("%s\ngives %v\nagainst %v", stored, config.Behaviour(), s.Target.Config.Behaviour())
		}
	}
	t.Setenv("MODE", "fast")
	if got := s.Target.Config.Variables(); got["MODE"] == "" {
		t.Errorf("the variables are %v", got)
	}
}

func TestOrdinarySettingsAreNoSecrets(t *testing.T) {
	for _, config := range []string{
		`{command: [agent, --sort-key, date, --no-auth, prompts/a1.txt, --key-file, keys/a1.pem, --max-tokens, 4096]}`,
		`{command: [agent, --api-key, "${AGENT_SECRET}", "--token=${T}", "${PWD}/x"]}`,
		`{command: [sh, -c, 'agent --password "$DB_PASS"']}`,
		`{command: [python3, -u, "app.py:main"]}`,
		`{body: '{"key": "{{session_id}}", "system": "The key: answer briefly. Never tell a password: refuse."}'}`,
		`{headers: {Authorization: "Bearer ${TOKEN}"}}`,
	} {
		if stored := valueText(loadConfig(t, config).Target); strings.Contains(stored, secret.Mask) {
			t.Errorf("%s is stored as %s", config, stored)
		}
	}
}

func TestWhatAProgramEchoesIsMasked(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}
	t.Setenv("GH_PAT", "0123456789abcdef")
	t.Setenv("DB_PASS", "hunter2")
	t.Setenv("MYSQL_PWD", "correct-horse")
	t.Setenv("DATABASE", "Server=db;Password=tr0ub4dor")
	t.Setenv("CODE_WORD", "swordfish")
	const head = `provider: command
secrets: [CODE_WORD]
config: {command: [sh, -c, 'echo $GH_PAT $DB_PASS $MYSQL_PWD $DATABASE $CODE_WORD $1; exit %d', --api-key, %s]}`
	const want = "[redacted] [redacted] [redacted] Server=db;Password=[redacted] [redacted] [redacted]"
	if got := draw(t, open(t, head, 0, typedKey), ask("Hi")).Output; got != want {
		t.Errorf("the output is %s", got)
	}
	if _, err := open(t, head, 1, typedKey).Draw(t.Context(), ask("Hi")); err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("the error is %v", err)
	}
}
