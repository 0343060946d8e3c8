// What the link will do and look like, kept up to date as it is typed.
import { debounce, fill, h } from "../../lib/dom.js";
import { bare, plural } from "../../lib/format.js";
import { button } from "../../ui/controls.js";
import { icon } from "../../ui/icons.js";
import { qrDownloads, qrImage } from "../links/qr.js";
import { destinations, obstacle } from "../links/state.js";
import { needsPassword } from "./limits.js";
import { openTryAs } from "./try.js";
import { conditions } from "./words.js";

/** @import {Draft, Settings} from "./fields.js" */

const shownRules = 4;

/**
 * @param {Draft} link
 * @param {string} mainHost
 * @param {HTMLFormElement} form
 */
export function previews(link, mainHost, form) {
  const qr = h("div", "stack"), picture = h("div", "picture"), words = h("div"), route = h("div", "route");
  const drawn = { qr: "", image: "?" };
  /** @type {Settings} */
  let current;
  const host = () => current.domain ?? (link.id && link.domain) ?? mainHost;

  function drawPictures() {
    const { code, preview: { image = "" } } = current, domain = host();
    if (drawn.qr !== `${domain}/${code}`) {
      drawn.qr = `${domain}/${code}`;
      // Only a saved code is offered for download, so that nobody prints one that then turns out to be taken.
      const saved = code && link.id && link.codes?.includes(code);
      fill(qr,
        code && (saved || code.length > 1) ? qrImage({ code, domain })
          : h("div", "qr pending", icon("qr"), h("p", "hint", "Appears when the link has a code.")),
        saved && h("div", "row even", qrDownloads({ code, domain })));
    }
    if (drawn.image !== image) {
      drawn.image = image;
      const onerror = () => fill(picture, h("p", "hint", "This picture could not be loaded."));
      fill(picture, image.startsWith("https://")
        ? h("img", { src: image, alt: "", referrerpolicy: "no-referrer", onerror })
        : image ? h("p", "hint", "Only a picture at an https:// address shows here.") : icon("share"));
    }
  }
  const drawPicturesSoon = debounce(drawPictures, 350);

  /** @param {Settings} settings */
  function update(settings) {
    current = settings;
    if (drawn.qr) drawPicturesSoon();
    else drawPictures();
    fill(words, h("small", "clip", host()), card(settings, link, host()));
    fill(route, routes(settings, link));
  }

  const element = h("div", "card previews",
    h("section", "stack",
      h("div", "row", h("h2", null, "It leads to"),
        button("Try as…", { kind: "small push", run: () => openTryAs(current, link, form) })),
      route),
    h("section", "stack", h("h2", null, "QR code"), qr),
    h("section", "stack", h("h2", null, "When it is shared"), h("div", "social", picture, words)));
  return { element, update };
}

/**
 * The words of the card that a chat app shows. It can read the destination's own only if the link has no card and
 * lets it through. A card without a title gets a host name, and never that of a secret destination.
 * @param {Settings} settings
 * @param {Draft} link
 * @param {string} host of the short link
 */
function card(settings, link, host) {
  const [{ url }] = destinations(settings), { preview: { title, description, image }, max_clicks } = settings;
  const secret = needsPassword(settings, link) || max_clicks;
  if (!title && !description && !image) {
    return [
      h("strong", null, secret ? "No preview of the destination" : "The destination’s own title"),
      h("small", null, "Change it under Social preview."),
    ];
  }
  const site = URL.parse(url.includes("://") ? url : `https://${url}`)?.hostname;
  return [h("strong", null, title ?? (secret ? host : site)), description && h("small", null, description)];
}

/**
 * Where visitors go, in the order in which that is decided.
 * @param {Settings} settings
 * @param {Draft} link
 */
function routes(settings, link) {
  const { rules, utm } = settings, stop = obstacle({ ...settings, cap_spent: link.cap_spent });
  /** @type {(who: string | undefined, url: string) => HTMLElement} */
  const line = (who, url) =>
    h("li", null, who && h("small", null, who), h("span", "mono", url ? bare(url) : "Nowhere yet"));
  const rest = rules.length ? "Everyone else" : "";
  const parameters = Object.entries(utm).filter(([, value]) => value);
  return [
    stop && h("p", "notice warn", h("span", null, `${stop.reason}. `,
      stop.fallback ? ["Visitors go to ", h("strong", null, bare(stop.fallback)), "."]
        : "Visitors see that it is not active.")),
    stop && h("small", null, "When it is active:"),
    needsPassword(settings, link) && h("small", "row", icon("lock"), "After the password"),
    h("ul", stop ? "muted" : null,
      rules.slice(0, shownRules).map((rule) => line(conditions(rule), rule.url)),
      rules.length > shownRules && h("li", null, h("small", null, plural(rules.length - shownRules, "more rule"))),
      destinations(settings).map(({ url, share }) =>
        line(share ? `${share} of ${rest.toLowerCase() || "visitors"}` : rest, url))),
    parameters.length > 0 && h("p", "mono utm",
      parameters.map(([name, value]) => h("span", null, `+\u00a0utm_${name}=`, h("strong", null, value)))),
  ];
}
