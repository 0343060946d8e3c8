package link

import (
	"fmt"
	"testing"
	"time"
)

func TestHoursAndWeekdays(t *testing.T) {
	friday := func(hour, minute int) time.Time { return time.Date(2026, 7, 3, hour, minute, 0, 0, time.UTC) }
	office, night := Rule{From: "9:00", Until: "17:00", Weekdays: []string{"Fri"}}, Rule{From: "22:00", Until: "06:00"}
	for i, c := range []struct {
		rule Rule
		at   time.Time
		want bool
	}{
		{office, friday(8, 59), false}, {office, friday(9, 0), true}, {office, friday(17, 0), false}, {office, friday(34, 0), false},
		{night, friday(23, 0), true}, {night, friday(5, 59), true}, {night, friday(6, 0), false},
		{Rule{From: "23:30"}, friday(23, 59), true}, {Rule{Until: "01:00"}, friday(0, 0), true}, {Rule{Until: "01:00"}, friday(1, 0), false},
	} {
		if err := c.rule.check(0); err != nil {
			t.Fatal(err)
		}
		if got := c.rule.Matches(Visitor{}, c.at); got != c.want {
			t.Errorf("case %d: got %v", i, got)
		}
	}
}

func TestRulesShareAZoneThatEveryMachineHas(t *testing.T) {
	first, _ := (&Rule{TZ: "Europe/Berlin"}).Zone()
	if second, err := (&Rule{TZ: "./Europe//Berlin"}).Zone(); err != nil || first != second {
		t.Errorf("the zone was loaded twice; %v", err)
	}
	for name, accepted := range map[string]bool{
		"Etc/GMT+5": true, "America/Port-au-Prince": true, "UTC": true,
		"Local": false, "localtime": false, "posix/Europe/Berlin": false,
		"Europe//Berlin": false, "Europe/Atlantis": false,
	} {
		if err := (&Rule{TZ: name, From: "09:00"}).check(0); (err == nil) != accepted {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestALanguageMatchesItsRegionsButNotLongerNames(t *testing.T) {
	rule := Rule{Languages: []string{"de", "pt-br"}}
	for language, want := range map[string]bool{"de": true, "de-at": true, "del": false, "pt-br": true, "pt": false, "": false} {
		if rule.Matches(Visitor{Language: language}, time.Now()) != want {
			t.Errorf("%q: want %v", language, want)
		}
	}
}

func TestANewVariantDoesNotTakeTheNameOfAnEarlierOne(t *testing.T) {
	s := Settings{URL: "example.com", Options: Options{Variants: []Variant{{URL: "a.example", Weight: 1}, {Name: "A", URL: "b.example"}}}}
	if err := (Policy{}).Check(&s); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(s.Variants); got != "[{B https://a.example/ 1} {A https://b.example/ 0}]" {
		t.Fatal(got)
	}
}
