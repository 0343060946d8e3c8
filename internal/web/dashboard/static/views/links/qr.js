import { apiURL } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { bare } from "../../lib/format.js";
import { button } from "../../ui/controls.js";
import { openDialog } from "../../ui/dialog.js";
import { downloadButton } from "../../ui/download.js";

/** @import {Ref} from "./catalog.js" */

/** @param {Ref} link need not be saved yet */
export function qrImage({ code, domain }) {
  const frame = h("div", "qr");
  const load = () => fill(frame, h("img", {
    src: apiURL("/qr", { code, domain, format: "svg" }),
    alt: `QR code for ${domain}/${code}`,
    onerror: () => fill(frame,
      h("p", { class: "hint", role: "alert" }, "The QR code could not be loaded."), button("Try again", { run: load })),
  }));
  load();
  return frame;
}

/** @param {Ref} link */
export function qrDownloads({ code, domain }) {
  return ["png", "svg"].map((format) =>
    downloadButton(format.toUpperCase(), "/qr", () => ({ code, domain, format, size: 1024 })));
}

/** @param {API.Link} link */
export function openQR(link) {
  openDialog("QR code", h("div", "stack",
    h("p", "muted", `Scans of ${bare(link.short_url)} show apart in analytics. The code keeps working if you change the destination.`),
    qrImage(link), h("div", "form-actions", qrDownloads(link))));
}
