package report

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func TestTimelineSurvivesJSONWithEachPlaceOnce(t *testing.T) {
	inner, outer := Place{"p.inner", "p.go", 1}, Place{"p.outer", "p.go", 2}
	timeline := &Timeline{
		Lanes: []string{"g1"}, Calls: []Call{{Text: "Get()"}}, Account: Account{Initial: "empty"},
		Steps: []Step{{Text: "Lock", Stack: []Place{inner, outer}}, {Text: "ends"}, {Stack: []Place{outer}}},
	}
	text, err := json.Marshal(timeline)
	if err != nil || strings.Count(string(text), outer.Function) != 1 {
		t.Fatalf("%s, %v", text, err)
	}
	var again Timeline
	if err := json.Unmarshal(text, &again); err != nil || !reflect.DeepEqual(&again, timeline) {
		t.Errorf("got %+v, %v", again, err)
	}
	if json.Unmarshal([]byte(`{"steps": [{"stack": [0]}]}`), &again) == nil {
		t.Error("a place that is missing was accepted")
	}
}
