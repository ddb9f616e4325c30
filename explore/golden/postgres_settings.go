package golden

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// postgresPin fixes the settings that show in values, and gives the planner its
// defaults, whatever the server, the role or the connection says.
const postgresPin = `
SELECT set_config(name, boot_val, true) FROM pg_settings
WHERE setting <> boot_val AND (
	name ~ '^(enable|geqo|cpu|min_parallel)[a-z_]*$|^[a-z_]*_(page_cost|collapse_limit)$'
	OR name IN ('constraint_exclusion', 'default_statistics_target', 'effective_cache_size', 'hash_mem_multiplier',
		'recursive_worktable_factor', 'work_mem', 'debug_parallel_query', 'force_parallel_mode',
		'quote_all_identifiers'));
SET LOCAL timezone = 'UTC';
SET LOCAL datestyle = 'ISO, YMD';
SET LOCAL intervalstyle = 'postgres';
SET LOCAL extra_float_digits = 3;
SET LOCAL jit = off;
SET LOCAL max_parallel_workers_per_gather = 0`

// A commit ends each SET LOCAL of a scenario, and would leave each plain SET in the
// pool's connection. So the settings are read and undone before it, and made again after.

// A setting has no value if it is to be reset.
type setting struct {
	Name  string  `json:"name"`
	Value *string `json:"value"`
}

// settings are what a session has set.
type settings struct{ identity, others []setting }

// identityNames say who the user is. Setting the first resets the second.
var identityNames = []string{"session_authorization", "role"}

// customName matches a name such as app.tenant where it is set.
var customName = regexp.MustCompile(`(?i)\b(?:set|local|session|set_config\s*\()\s*['"]?(\w+(?:\.\w+)+)`)

// observe notes the custom settings that a statement of the scenario may set. The
// server cannot list them.
func (d *postgresDatabase) observe(statement string) {
	if !strings.Contains(strings.ToLower(statement), "set") { // the expression is slow on a long INSERT
		return
	}
	for _, match := range customName.FindAllStringSubmatch(statement, -1) {
		d.customSettings = append(d.customSettings, match[1])
	}
}

// postgresSettings lists what the session has set, and then the settings named in $1.
const postgresSettings = `
SELECT json_agg(json_build_object('name', name, 'value', current_setting(name)))::text
FROM unnest(
	ARRAY(SELECT name FROM pg_settings WHERE source = 'session'
		AND name !~ '^transaction_(isolation|read_only|deferrable)')
	|| string_to_array($1, ',')) AS name
WHERE current_setting(name, true) IS NOT NULL`

func (d *postgresDatabase) settings(ctx context.Context) (settings, error) {
	names := strings.Join(slices.Concat(d.customSettings, identityNames), ",")
	text, err := queryValue[[]byte](ctx, d.conn, postgresSettings, names)
	if err != nil {
		return settings{}, err
	}
	var all []setting
	if err := json.Unmarshal(text, &all); err != nil {
		return settings{}, err
	}
	others := len(all) - len(identityNames)
	return settings{identity: all[others:], others: all[:others]}, nil
}

// restore gives the session the settings that it had before the scenario. The
// identity comes first, since the scenario's role may lack the right to set the rest.
func (d *postgresDatabase) restore(ctx context.Context, current settings) error {
	resets := make([]setting, len(current.others))
	for i, s := range current.others {
		resets[i].Name = s.Name
	}
	return d.set(ctx, slices.Concat(d.sessionSettings.identity, resets, d.sessionSettings.others), inSession)
}

// How long a setting holds, as set_config takes it.
const inTransaction, inSession = true, false

func (d *postgresDatabase) set(ctx context.Context, settings []setting, local bool) error {
	text, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	const query = `SELECT set_config(name, value, $2)
		FROM json_to_recordset($1::text::json) AS s (name text, value text)`
	return d.exec(ctx, query, string(text), local)
}
