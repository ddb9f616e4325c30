package format_test

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"cel.dev/cel-go/common/types"
	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/explore/workload/internal/format"
)

func TestValuesCannotTravelIntoCode(t *testing.T) {
	for source := range strings.Lines(`x="echo {{data}}"; eval "$x"
X={{data}}; Y=$X; sh -c "echo $Y"
export X={{data}}; sh -c 'eval "$X"'
X={{data}} sh -c '$X'
: "${X:=a}" {{data}}; eval "$X"
: {{data}}; eval "$_"
cd {{data}}; eval "echo $PWD"
: {{data}}; eval 'eval "$UNRAVEL_V1"'
: {{data}}; env | sh
set -- {{data}}; eval "$@"
set -- {{data}}; "$@"
for X in {{data}}; do trap "echo $X" EXIT; done
echo {{data}} | { read X; eval "$X"; }
echo {{data}} | { read; eval "$REPLY"; }
echo {{data}} | { eval "$(cat)"; }
printf -v X %s {{data}}; eval "$X"
printf -v {{data}} x
read {{data}}
export {{data}}
f() { eval "$1"; }; f {{data}}
f() { sh; }; echo {{data}} | f
e=eval; $e {{data}}
run="sh -c"; $run "echo {{data}}"
code='eval "$x"'; x={{data}}; eval "$code"
p=app; p={{data}}; $p
p=app; echo {{data}} | { read p; $p; }
x={{data}}; (( $x > 3 ))
x={{data}}; [[ $x == a || $x == b ]]
alias e=eval; e {{data}}
{{data}}
env A=1 {{data}} x
env -S"echo {{data}}"
timeout -s KILL 5 {{data}}
/bin/s? -c {{data}}
sh {{data}} {{data}}
sh -c 'eval "$1"' sh {{data}}
sh -c 'sh -c "echo $1"' sh {{data}}
x={{data}}; echo "$x" | sh
x={{data}}; sh <<< "$x"
x={{data}}; y=$(eval "$x")
x={{data}}; ssh app echo "$x"
x={{data}}; sshpass -p p ssh app echo "$x"
x={{data}}; su app -c "$x"
x={{data}}; . <(echo "$x")
docker run bash bash -c "echo {{data}}"
docker run -e SHELL=/bin/bash -w /app image sh -c "echo {{data}}"
docker run --entrypoint sh image -c "echo {{data}}"
docker run --entrypoint=bash image -lc "echo {{data}}"
docker exec db su postgres -c "psql -c {{data}}"
setsid flock lock -c "echo {{data}}"
sshpass -p p ssh app@{{id}} echo {{data}}
echo {{data}} | docker run -i bash bash
echo {{data}} | ssh -p 22 app
echo {{data}} | sudo -i
echo {{data}} | setsid sh
echo {{data}} | . /dev/stdin
echo {{data}} | sh /dev/fd/0
echo {{data}} | sh -c sh
echo {{data}} | xargs sh -c
echo {{data}} | xargs -I{} sh -c 'echo {}'
echo {{data}} | xargs -0I% sh -c 'echo %'
echo {{data}} | xargs -I ARG sh -c 'echo ARG'
find {{data}} -exec sh -c 'echo {}' \;
echo echo {{data}} > f; sh f
sed -i s/NAME/{{data}}/ f; sh f
echo echo {{data}} > f; sh < f
echo echo {{data}} > f; exec < f; sh
echo echo {{data}} | tee f; mv f g; . ./g
echo echo {{data}} > /tmp/f; chmod +x /tmp/f; /tmp/f
echo echo {{data}} > f; cat f | sh`) {
		if _, err := format.Shell(source); err == nil || !strings.Contains(err.Error(), "cannot be kept as text") {
			t.Errorf("%s: got %v, want a refusal", strings.TrimSpace(source), err)
		}
	}
}

func TestOrdinaryCommandsAreNotRefused(t *testing.T) {
	for source := range strings.Lines(`curl -X {{data}} -H "Authorization: Bearer $TOKEN" $URL{{data}} | jq .
$PSQL -c "INSERT INTO t VALUES ({{sql data}})"
"${PSQL:-psql}" -v a={{data}} -f q.sql >> log 2>&1
. ./env.sh; . "$HOME/.profile"; ./bin/app --name app {{data}} > out
"$BIN/app" add {{data}} && "$BIN/app" get {{data}} | grep -q ok
chmod +x send.sh; ./send.sh {{data}}
x={{data}}; t=$(mktemp); trap 'rm -f "$t"' EXIT; printf %s "$x" > "$t"; curl -d @"$t" "$URL"
i=0; while [ $i -lt 3 ]; do curl {{data}} && break; i=$((i + 1)); done
send() { curl -d "$1" "$URL"; }; send {{data}}
export NAME={{data}}; env A={{data}} timeout {{id}} sudo -u {{data}} app
echo {{data}} | while read -r line; do app "$line"; done
echo {{data}} | xargs -n1 sh -c 'printf %s "$1"' sh
echo {{data}} | docker exec -i app sh -c 'cat > /app/in'
echo {{data}} | ssh -p 22 -l app "$HOST" 'cat >> log'
kubectl exec {{data}} -- sh -c "app $MODE"
CURL="curl -sS"; $CURL {{data}}
app=./bin/app; "$app" {{data}}
rsync -e ssh -a {{data}} host:
app --shell bash {{data}}
"$PWD/bin/app" {{data}}
docker run bash bash -c 'app "$1"' bash {{data}}
docker run --entrypoint sh image -c 'app "$1"' sh {{data}}
docker exec app sh send.sh -c {{data}}
echo {{data}} | docker exec -i db su postgres -c psql
case {{data}} in a*) app one;; *) app two;; esac
command -v jq >/dev/null && app {{data}}
eval "$(ssh-agent)"`) {
		if _, err := format.Shell(source); err != nil {
			t.Errorf("%s: %v", strings.TrimSpace(source), err)
		}
	}
}

func TestArithmeticRefusesOnlySubstitutions(t *testing.T) {
	f, err := format.Shell(`x={{data}}; echo $((x + 1))`)
	if err != nil {
		t.Fatal(err)
	}
	for v, refused := range map[string]bool{"41": false, "$5 (net)": false, "a[$(b)]": true, "`b`": true} {
		if text, _ := render(f, types.String(v)); strings.HasPrefix(text, "error: ") != refused {
			t.Errorf("%s gave %s", v, text)
		}
	}
}

func TestStreamsCannotRunTheirInput(t *testing.T) {
	for command, refused := range map[string]bool{
		`while read -r l; do eval "$l"; done`:    true,
		`while read -r L; do $L; done`:           true,
		`xargs -I{} sh -c '{}'`:                  true,
		`tee log | bash`:                         true,
		`cat > f; sh f`:                          true,
		`ssh app`:                                true,
		`while read -r l; do app "$l"; done`:     false,
		`. ./env.sh; psql -q $DATABASE_URL`:      false,
		`docker exec -i db sh -c 'psql -U "$U"'`: false,
	} {
		if _, err := format.Stream("{{data}}", command); errors.Is(err, format.ErrStream) != refused {
			t.Errorf("%s: got %v, want refused to be %v", command, err, refused)
		}
	}
}

// Real shells judge: a template made of a way to keep a value and a way to use it is
// refused, or runs no value.
func TestNoAcceptedTemplateRunsAValue(t *testing.T) {
	keeps := []string{
		`X={{data}}; USE`, `export X="echo {{data}}"; USE`, `for X in {{data}}; do USE; done`,
		`f() { X=$1; USE; }; f {{data}}`,
		`printf '%s\n' {{data}} | { read -r X; USE; }`, `printf %s {{data}} > kept; X=$(cat kept); USE`,
		`set -- {{data}}; : "${X:=$1}"; USE`,
	}
	uses := []string{
		`printf %s "$X"`, `eval "$X"`, `eval 'printf %s "$X"'`, `$X`, `env $X`, `sh -c "$X"`, `sh -c ': "$1"' sh "$X"`,
		`echo "$X" | sh`, `trap "$X" EXIT`, `trap ': "$X"' EXIT`, `: $((X + 1))`, `[[ $X -eq 1 ]]`,
		`: "${a[X]}"`, `: "${PATH:X}"`,
		`: "${!X}"`, `: "${X@P}"`, `test -v "$X"`, `declare -i n=$X`, `let X`, `PS4=$X; set -x; :`,
		`RANDOM=$X`, `unset "$X"`,
		`BASH_ENV=$X bash -c :`, `printf "$X" x`, `printf -v "$X" x`, `a=([X]=1)`, `[ "$X" -eq 1 ]`,
		`[ $X ]`, `export "A=$X"`,
		`(($X))`, `[[ a = b || $X ]]`, `env A=$X true`, `timeout $X true`,
	}
	values := []string{
		"touch ran", "9 touch ran", `\044(touch ran)`, "; touch ran", "$(touch ran)", "a[$(touch ran)]",
		"PATH[`touch ran`]", "-va[$(>ran)]", "-v a[$(>ran)]",
	}
	shells := []string{"sh"}
	if _, err := exec.LookPath("bash"); err == nil {
		shells = append(shells, "bash")
	}
	dir := t.TempDir()
	for i, use := range uses {
		for j, keep := range keeps {
			if j != 0 && j != 1+i%(len(keeps)-1) {
				continue
			}
			source := strings.Replace(keep, "USE", use, 1)
			f, err := format.Shell(source)
			if err != nil {
				continue
			}
			for _, v := range values {
				command, env := render(f, types.String(v))
				for _, shell := range shells {
					if strings.HasPrefix(command, "error: ") {
						break
					}
					cmd := exec.Command(shell, "-c", command)
					cmd.Dir, cmd.Env = dir, append(env, "PATH="+os.Getenv("PATH"))
					_ = cmd.Run() // many are not valid in every shell
					if os.Remove(dir+"/ran") == nil {
						t.Errorf("%s ran %q in %s", shell, v, source)
					}
				}
			}
		}
	}
}

func TestAnyCommandCanBeAudited(t *testing.T) {
	piece := rapid.SampledFrom(strings.Fields(`{{data}} sh -c - -- eval ssh su sudo env timeout trap . printf -v
		export exec xargs -I '' "$X" ${A:-} X= ; | < > f`))
	rapid.Check(t, func(t *rapid.T) {
		f, err := format.Shell(strings.Join(rapid.SliceOfN(piece, 1, 6).Draw(t, "words"), " ") + "; : {{data}}")
		if text, _ := render(f, types.String("a")); strings.HasPrefix(text, "error: ") != (err != nil) {
			t.Fatalf("the check gave %v, and the input %s", err, text)
		}
	})
}
