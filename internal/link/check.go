package link

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Limits on a link's settings. Those on text count characters.
const (
	MaxTitle    = 1000
	MaxTag      = 100
	MaxTags     = 50
	MaxName     = 100
	MaxRules    = 100
	MaxVariants = 20
	MaxWeight   = 10_000
)

// Check puts settings into their stored form, or names the first field that breaks a rule.
func (p Policy) Check(s *Settings) (err error) {
	if len(s.Rules) > MaxRules {
		return invalid("rules", "has more than %d items", MaxRules)
	}
	if len(s.Variants) == 1 || len(s.Variants) > MaxVariants {
		return invalid("variants", "needs 2 to %d items, or none", MaxVariants)
	}
	for _, d := range s.Destinations() {
		if *d.URL, err = p.Destination(d.Field, *d.URL); err != nil {
			return err
		}
	}
	if err := CheckText("title", &s.Title, MaxTitle); err != nil {
		return err
	}
	if s.Tags, err = checkTags(s.Tags); err != nil {
		return err
	}
	for _, check := range []func() error{s.checkLimits, s.UTM.Check, s.checkRouting, s.Preview.check} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// CheckText trims one line of a user's text and refuses what cannot be stored or shown.
func CheckText(field string, text *string, limit int) error {
	*text = strings.TrimSpace(*text)
	switch {
	case utf8.RuneCountInString(*text) > limit:
		return invalid(field, "is longer than %d characters", limit)
	case !utf8.ValidString(*text) || strings.ContainsFunc(*text, unicode.IsControl):
		return invalid(field, "contains a line break or another control character, or is not UTF-8")
	}
	return nil
}

// checkTags also drops empty and repeated tags.
func checkTags(tags []string) ([]string, error) {
	var kept []string
	for _, tag := range tags {
		if err := CheckText("tags", &tag, MaxTag); err != nil {
			return nil, err
		}
		if tag != "" && !slices.Contains(kept, tag) {
			kept = append(kept, tag)
		}
		if len(kept) > MaxTags {
			return nil, invalid("tags", "has more than %d items", MaxTags)
		}
	}
	return kept, nil
}

func (o *Options) checkLimits() error {
	switch o.RedirectStatus {
	case 0, http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
	case http.StatusFound:
		o.RedirectStatus = 0
	default:
		return invalid("redirect_status", "must be 301, 302, 307 or 308")
	}
	if o.MaxClicks != nil && *o.MaxClicks < 1 {
		return invalid("max_clicks", "must be at least 1, or null for no cap")
	}
	return checkPeriod("starts_at", o.StartsAt, "expires_at", o.ExpiresAt)
}

func checkPeriod(startField string, start *time.Time, endField string, end *time.Time) error {
	if err := cmp.Or(checkYear(startField, start), checkYear(endField, end)); err != nil {
		return err
	}
	if start != nil && end != nil && !end.After(*start) {
		return invalid(endField, "must be after %s", startField)
	}
	return nil
}

// checkYear refuses a time that JSON, in which options are stored, cannot hold.
func checkYear(field string, t *time.Time) error {
	if t == nil {
		return nil
	}
	if _, err := t.MarshalJSON(); err != nil {
		return invalid(field, "must be a time from the year 0 to the year 9999")
	}
	return nil
}

// CheckRecordTime refuses a time of creation or change that ClickHouse's copy of the link cannot hold. The zero time
// stands for now.
func CheckRecordTime(field string, t time.Time) error {
	if year := t.UTC().Year(); !t.IsZero() && (year < 1970 || year > 2105) {
		return invalid(field, "must be a time from the year 1970 to the year 2105")
	}
	return nil
}

// checkRouting also names each rule and variant, so that statistics keep them apart when they are reordered.
func (o *Options) checkRouting() error {
	taken := map[string]bool{FallbackVariant: true}
	for _, rule := range o.Rules {
		taken[rule.Name] = true
	}
	for _, variant := range o.Variants {
		taken[variant.Name] = true
	}
	name := func(field string, name *string, nth func(int) string) error {
		if err := CheckText(field, name, MaxName); err != nil {
			return err
		}
		for n := 0; *name == ""; n++ {
			if !taken[nth(n)] {
				*name, taken[nth(n)] = nth(n), true
			}
		}
		return nil
	}
	for i := range o.Rules {
		rule := &o.Rules[i]
		if err := name(itemField("rules", i, "name"), &rule.Name, ruleName); err != nil {
			return err
		}
		if err := rule.check(i); err != nil {
			return err
		}
	}
	total := 0
	for i := range o.Variants {
		variant := &o.Variants[i]
		if err := name(itemField("variants", i, "name"), &variant.Name, variantName); err != nil {
			return err
		}
		if slices.ContainsFunc(o.Variants[:i], func(v Variant) bool { return v.Name == variant.Name }) {
			return invalid(itemField("variants", i, "name"), "repeats an earlier variant's")
		}
		if variant.Weight < 0 || variant.Weight > MaxWeight {
			return invalid(itemField("variants", i, "weight"), "must be from 0 to %d", MaxWeight)
		}
		total += variant.Weight
	}
	if len(o.Variants) > 0 && total == 0 {
		return invalid("variants", "needs a weight above 0")
	}
	return nil
}

func ruleName(n int) string    { return fmt.Sprintf("rule %d", n+1) }
func variantName(n int) string { return strings.Repeat(string(rune('A'+n%26)), n/26+1) }

func (p *Preview) check() (err error) {
	if err := CheckText("preview.title", &p.Title, MaxTitle); err != nil {
		return err
	}
	// The description is the one text that may have several lines.
	p.Description = strings.TrimSpace(strings.ReplaceAll(p.Description, "\r\n", "\n"))
	oneLine := strings.ReplaceAll(p.Description, "\n", " ")
	if err := CheckText("preview.description", &oneLine, MaxTitle); err != nil {
		return err
	}
	if p.Image != "" {
		p.Image, err = Policy{}.Destination("preview.image", p.Image)
	}
	return err
}

func itemField(list string, index int, name string) string {
	return fmt.Sprintf("%s[%d].%s", list, index, name)
}
