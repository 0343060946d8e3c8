package click

import (
	"net/url"
	"strings"
	"unicode/utf8"
)

// The channels that a click can come through.
const (
	Search       = "search"
	Social       = "social"
	Email        = "email"
	Direct       = "direct"
	OtherChannel = "other"
)

// MaxValue is how many bytes of a referrer, a UTM field or a variant's name are recorded.
const MaxValue = 255

// Other is recorded in place of a referrer, a language or a UTM field when visitors have brought too many new ones.
const Other = "(other)"

// Text returns a visitor's text as it is recorded: valid UTF-8 without NUL, cut to MaxValue bytes.
func Text(s string) string {
	if len(s) <= MaxValue && utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 {
		return s
	}
	s = strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", "\uFFFD"), "\uFFFD")
	return strings.ToValidUTF8(s[:min(len(s), MaxValue)], "") // drops a character that the cut split
}

// Campaign holds the five UTM fields.
type Campaign struct{ Source, Medium, Name, Term, Content string }

// ParseCampaign reads the UTM fields of a query string. The first value of a field wins, and one with a broken
// escape is taken as written.
func ParseCampaign(query string) (c Campaign) {
	for query != "" {
		var pair string
		pair, query, _ = strings.Cut(query, "&")
		name, value, _ := strings.Cut(pair, "=")
		var field *string
		switch strings.ToLower(name) {
		case "utm_source":
			field = &c.Source
		case "utm_medium":
			field = &c.Medium
		case "utm_campaign":
			field = &c.Name
		case "utm_term":
			field = &c.Term
		case "utm_content":
			field = &c.Content
		}
		if field == nil || *field != "" {
			continue
		}
		if plain, err := url.QueryUnescape(value); err == nil {
			value = plain
		}
		*field = Text(value)
	}
	return c
}

// Site returns a referrer's host as it is recorded: in lower case and without the prefixes that make one site look
// like several, such as "www." and the "l." of link shims.
func Site(host string) string {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	for {
		prefix, rest, _ := strings.Cut(host, ".")
		redundant := prefix == "www" || prefix == "m" || prefix == "mobile" || prefix == "l" || prefix == "lm"
		if !redundant || !strings.Contains(rest, ".") {
			return Text(host)
		}
		host = rest
	}
}

// Channel says how a visitor came by a link. What the marketer declared in utm_medium counts first, then the
// referring site, then utm_source, then the app whose browser was used: apps and mail programs send no referrer.
func Channel(site string, campaign Campaign, agent Agent) string {
	if channel := mediumChannels[strings.ToLower(campaign.Medium)]; channel != "" {
		return channel
	}
	if channel := siteChannel(site); channel != "" {
		return channel
	}
	if source := strings.ToLower(campaign.Source); source != "" {
		if channel := sourceChannels[source]; channel != "" {
			return channel
		}
		if channel := siteChannel(Site(source)); channel != "" {
			return channel
		}
	}
	switch agent.Browser {
	case "Instagram", "Threads", "Facebook", "TikTok", "LinkedIn", "X", "Snapchat", "Pinterest", "WeChat", "LINE", "Telegram":
		return Social
	}
	if site == "" && campaign.Source == "" && campaign.Medium == "" {
		return Direct
	}
	return OtherChannel
}

func siteChannel(site string) string {
	first, rest, dotted := strings.Cut(site, ".")
	if !dotted {
		return ""
	}
	if channel := siteChannels[site]; channel != "" {
		return channel
	}
	switch first {
	case "mail", "webmail", "email", "outlook":
		return Email
	case "search":
		return Search
	case "google", "yandex", "pinterest":
		// These have a site in every country: google.de, google.co.uk, google.com.br.
		if country := strings.TrimPrefix(strings.TrimPrefix(rest, "com."), "co."); len(country) == 2 || rest == "com" {
			return sourceChannels[first]
		}
	}
	if strings.Contains(rest, ".") {
		return siteChannel(rest)
	}
	return ""
}

func channelsOf(search, social, email string) map[string]string {
	channels := map[string]string{}
	for channel, names := range map[string]string{Search: search, Social: social, Email: email} {
		for name := range strings.FieldsSeq(names) {
			channels[name] = channel
		}
	}
	return channels
}

var mediumChannels = channelsOf(
	`organic search seo sem paidsearch paid-search paid_search`,
	`social sm social-media social_media socialmedia social-network paidsocial paid-social paid_social organic_social`,
	`email e-mail e_mail mail newsletter`)

var sourceChannels = channelsOf(
	`google adwords bing duckduckgo yahoo baidu yandex ecosia naver`,
	`facebook fb instagram ig twitter x linkedin youtube yt tiktok reddit pinterest snapchat threads bluesky mastodon
	whatsapp telegram discord slack twitch`,
	`email e-mail newsletter gmail outlook mailchimp klaviyo sendgrid brevo substack beehiiv`)

// Android apps refer by their package name. A site also stands for its subdomains, unless they are listed.
var siteChannels = func() map[string]string {
	channels := channelsOf(
		`bing.com duckduckgo.com yahoo.com yahoo.co.jp baidu.com ecosia.org startpage.com qwant.com kagi.com naver.com
		seznam.cz sogou.com so.com ask.com ya.ru daum.net mojeek.com perplexity.ai com.google.android.googlequicksearchbox`,
		`facebook.com fb.com fb.me messenger.com instagram.com threads.net threads.com t.co twitter.com x.com linkedin.com
		lnkd.in youtube.com youtu.be tiktok.com reddit.com pin.it snapchat.com bsky.app mastodon.social tumblr.com
		quora.com vk.com ok.ru weibo.com weibo.cn zhihu.com xing.com whatsapp.com wa.me t.me telegram.org discord.com
		slack.com twitch.tv line.me nextdoor.com news.ycombinator.com lobste.rs producthunt.com linktr.ee
		com.linkedin.android com.twitter.android com.reddit.frontpage com.slack org.telegram.messenger com.pinterest
		com.facebook.katana com.instagram.android com.google.android.youtube`,
		`gmail.com fastmail.com hey.com gmx.net gmx.com tuta.com superhuman.com mailchi.mp list-manage.com e.mail.ru
		safelinks.protection.outlook.com com.google.android.gm com.microsoft.office.outlook`)
	for site := range strings.FieldsSeq(`docs.google.com drive.google.com sites.google.com calendar.google.com
		meet.google.com classroom.google.com play.google.com accounts.google.com news.google.com keep.google.com
		gemini.google.com chat.google.com news.yahoo.com finance.yahoo.com`) {
		channels[site] = OtherChannel
	}
	return channels
}()
