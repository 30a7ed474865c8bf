package secret

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/driftstat/driftstat/internal/call/fault"
)

func TestNamed(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "api_key X-Api-Key apikey apiKeyValue AWS_ACCESS_KEY_ID Authorization X-Auth oauth token accessToken GITHUB_TOKEN_2 secret PASSWORD Cookie sig X-Amz-Signature SLACK_WEBHOOK_URL GH_PAT DB_PASS MYSQL_PWD X-JWT",
		false: "max_tokens maxTokens tokenizer author keywords signal design url model PWD OLDPWD PATH min_pass_rate bypass COMPAT",
	} {
		for name := range strings.FieldsSeq(names) {
			if Named(name) != want {
				t.Errorf("Named(%q) is not %v", name, want)
			}
		}
	}
}

func TestEveryFormIsMasked(t *testing.T) {
	var s Set
	s.Add("Bearer ab/cd+<1\n")
	s.Add("sk-1234")
	s.Add("sk-1234-5678")
	s.AddURL("https://me:pass-1@host/?sig=signed-1&code=coded-1&lang=english")
	s.AddEnvironment([]string{"A_KEY=0123456789ab", "USE_AUTH=true", "KEY_FOLDER=" + t.TempDir(), "NAME=a-long-plain-value"})
	for _, form := range []string{"ab/cd+<1", "ab%2Fcd%2B%3C1", `ab\/cd+<1`, `ab/cd+\u003c1`, "sk-1234-5678", "pass-1", "bWU6cGFzcy0x", "signed-1", "coded-1", "0123456789ab"} {
		if got := s.Text("(" + form + ")"); got != "("+Mask+")" {
			t.Errorf("%s became %s", form, got)
		}
	}
	if plain := "english true a-long-plain-value"; s.Text(plain) != plain {
		t.Errorf("%s became %s", plain, s.Text(plain))
	}
}

func TestOutputSparesPlaceholderKeys(t *testing.T) {
	var s Set
	for _, key := range []string{"password", "EMPTY", "sk-0123456789"} {
		s.Add(key)
	}
	if got := s.Output("Reset your password if EMPTY: sk-0123456789"); got != "Reset your password if EMPTY: "+Mask {
		t.Error(got)
	}
}

func TestAMaskedErrorKeepsItsKindAndNotItsCause(t *testing.T) {
	var s Set
	s.Add("sk-1234")
	original := fault.New(fault.Throttled, "slow down, sk-1234")
	original.RetryAfter = new(time.Second)
	masked, ok := errors.AsType[*fault.Fault](s.Error(original))
	if !ok || masked.Kind != fault.Throttled || *masked.RetryAfter != time.Second || masked.Unwrap().Error() != "slow down, "+Mask {
		t.Errorf("got %+v", masked)
	}
	if plain := errors.New("plain"); !errors.Is(s.Error(plain), plain) || s.Error(nil) != nil {
		t.Error("an error without a secret was changed")
	}
}

func FuzzFind(f *testing.F) {
	f.Add(`agent --api-key "k 1234567" -u me:pa55word Password=x1y2; {"token": "a\"b"} https://a:b@c/`)
	f.Fuzz(func(t *testing.T, setting string) {
		var s Set
		s.AddFound(setting)
		masked := s.Text(setting)
		for _, value := range Find(setting) {
			value = strings.TrimSpace(value)
			if len(value) >= shortest && !strings.ContainsAny(value, Mask) && strings.Contains(masked, value) {
				t.Errorf("%q is left in %q", value, masked)
			}
		}
	})
}

// The forms are those that Python's json.dumps, urllib.parse.quote and html.escape give, and encodeURIComponent.
func TestASecretIsMaskedAsOtherLanguagesEscapeIt(t *testing.T) {
	var s Set
	s.Add(`pä/ss<"1+!😀`)
	for _, form := range []string{
		`p\u00e4/ss<\"1+!\ud83d\ude00`, `pä/ss<\"1+!😀`, `p\\u00e4/ss<\\\"1+!\\ud83d\\ude00`,
		`p%C3%A4/ss%3C%221%2B%21%F0%9F%98%80`, `p%C3%A4%2Fss%3C%221%2B%21%F0%9F%98%80`,
		`p%C3%A4%2Fss%3C%221%2B!%F0%9F%98%80`, `pä/ss&lt;&quot;1+!😀`,
	} {
		if got := s.Output("(" + form + ")"); got != "("+Mask+")" {
			t.Errorf("%s became %s", form, got)
		}
	}
}
