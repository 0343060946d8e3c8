package link

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Rule sends some visitors elsewhere. It matches when all of its conditions do; a list matches when any item does.
type Rule struct {
	Name      string     `json:"name,omitzero" doc:"Shown in statistics. rule 1, rule 2 and so on by default."`
	URL       string     `json:"url"`
	Devices   []string   `json:"devices,omitempty" doc:"desktop, mobile, tablet or tv."`
	OS        []string   `json:"os,omitempty" doc:"iOS, Android, Windows, macOS, Linux or ChromeOS."`
	Countries []string   `json:"countries,omitempty" doc:"Two-letter ISO 3166 codes."`
	Languages []string   `json:"languages,omitempty" doc:"Compared with the visitor's first choice. de also matches de-AT."`
	StartsAt  *time.Time `json:"starts_at,omitzero"`
	EndsAt    *time.Time `json:"ends_at,omitzero"`
	Weekdays  []string   `json:"weekdays,omitempty" doc:"mon, tue, wed, thu, fri, sat or sun."`
	From      string     `json:"from,omitzero" doc:"Time of day, as 09:00."`
	Until     string     `json:"until,omitzero" doc:"Time of day, not included. If it is earlier than from, the hours run over midnight."`
	TZ        string     `json:"tz,omitzero" doc:"The IANA zone of weekdays, from and until. UTC by default."`
}

// Visitor is what rules can ask about.
type Visitor struct {
	Device   string `json:"device,omitzero" doc:"desktop, mobile, tablet or tv."`
	OS       string `json:"os,omitzero" doc:"iOS, Android, Windows, macOS, Linux or ChromeOS."`
	Country  string `json:"country,omitzero" doc:"A two-letter ISO 3166 code."`
	Language string `json:"language,omitzero" doc:"The visitor's first choice, such as de or pt-BR."`
}

var (
	devices         = []string{"desktop", "mobile", "tablet", "tv"}
	systems         = []string{"iOS", "Android", "Windows", "macOS", "Linux", "ChromeOS"}
	weekdays        = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}
	countryPattern  = regexp.MustCompile(`^[A-Z]{2}$`)
	languagePattern = regexp.MustCompile(`^[a-z]{2,3}(-[a-z0-9]{2,8}){0,3}$`)
)

const (
	clockLayout  = "15:04"
	maxRuleItems = 300
)

// Matches reports whether the rule applies. It never does if its Zone cannot be loaded.
func (r *Rule) Matches(v Visitor, now time.Time) bool {
	return allows(r.Devices, v.Device) && allows(r.OS, v.OS) && allows(r.Countries, v.Country) &&
		r.allowsLanguage(v.Language) && Within(now, r.StartsAt, r.EndsAt) && r.allowsLocalTime(now)
}

// Within reports whether now is in a period, either end of which may be open.
func Within(now time.Time, start, end *time.Time) bool {
	return (start == nil || !now.Before(*start)) && (end == nil || now.Before(*end))
}

func allows(list []string, value string) bool {
	return len(list) == 0 || slices.Contains(list, value)
}

func (r *Rule) allowsLanguage(tag string) bool {
	return len(r.Languages) == 0 || slices.ContainsFunc(r.Languages, func(wanted string) bool {
		rest, ok := strings.CutPrefix(tag, wanted)
		return ok && (rest == "" || rest[0] == '-')
	})
}

func (r *Rule) allowsLocalTime(now time.Time) bool {
	if len(r.Weekdays) == 0 && r.From == "" && r.Until == "" {
		return true
	}
	zone, err := r.Zone()
	if err != nil {
		return false
	}
	now = now.In(zone)
	return allows(r.Weekdays, weekdays[now.Weekday()]) && r.allowsHour(now)
}

func (r *Rule) allowsHour(now time.Time) bool {
	clock, until := now.Format(clockLayout), cmp.Or(r.Until, "24:00")
	if r.From < until {
		return r.From <= clock && clock < until
	}
	return r.From <= clock || clock < until
}

func (r *Rule) check(index int) error {
	field := func(name string) string { return itemField("rules", index, name) }
	conditions := 0
	for _, list := range []struct {
		name  string
		items []string
		spell func(string) (string, error)
	}{
		{"devices", r.Devices, oneOf(devices)},
		{"os", r.OS, oneOf(systems)},
		{"weekdays", r.Weekdays, oneOf(weekdays)},
		{"countries", r.Countries, country},
		{"languages", r.Languages, language},
	} {
		if len(list.items) > maxRuleItems {
			return invalid(field(list.name), "has more than %d items", maxRuleItems)
		}
		for i, item := range list.items {
			var err error
			if list.items[i], err = list.spell(strings.TrimSpace(item)); err != nil {
				return invalid(field(list.name), "has %.40q, which is not %v", item, err)
			}
		}
		conditions += len(list.items)
	}
	for name, clock := range map[string]*string{"from": &r.From, "until": &r.Until} {
		if *clock == "" {
			continue
		}
		parsed, err := time.Parse(clockLayout, *clock)
		if err != nil {
			return invalid(field(name), "must be a time of day from 00:00 to 23:59")
		}
		*clock = parsed.Format(clockLayout)
		conditions++
	}
	if !r.hasPortableZone() {
		return invalid(field("tz"), "is not an IANA time zone such as Europe/Berlin")
	}
	if conditions == 0 && r.StartsAt == nil && r.EndsAt == nil {
		return invalid(fmt.Sprintf("rules[%d]", index), "needs at least one condition")
	}
	return checkPeriod("starts_at", r.StartsAt, field("ends_at"), r.EndsAt)
}

// Check puts a made-up visitor into the spelling of rules. Any of its fields may be empty, for unknown.
func (v *Visitor) Check() (err error) {
	for _, field := range []struct {
		name  string
		value *string
		spell func(string) (string, error)
	}{
		{"device", &v.Device, oneOf(devices)}, {"os", &v.OS, oneOf(systems)},
		{"country", &v.Country, country}, {"language", &v.Language, language},
	} {
		if *field.value = strings.TrimSpace(*field.value); *field.value == "" {
			continue
		}
		if *field.value, err = field.spell(*field.value); err != nil {
			return invalid(field.name, "is not %v", err)
		}
	}
	return nil
}

// The spelling functions return an item's stored form, or an error that says what was expected.

func oneOf(known []string) func(string) (string, error) {
	return func(item string) (string, error) {
		if i := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, item) }); i >= 0 {
			return known[i], nil
		}
		return "", fmt.Errorf("one of %s", strings.Join(known, ", "))
	}
}

func country(item string) (string, error) {
	if item = strings.ToUpper(item); item == "UK" || !countryPattern.MatchString(item) {
		return "", errors.New("an ISO 3166 code such as GB")
	}
	return item, nil
}

func language(item string) (string, error) {
	if item = strings.ReplaceAll(strings.ToLower(item), "_", "-"); !languagePattern.MatchString(item) {
		return "", errors.New("a language tag such as de or pt-BR")
	}
	return item, nil
}
