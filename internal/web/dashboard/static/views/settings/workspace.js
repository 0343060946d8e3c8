import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { redraw } from "../../lib/router.js";
import { can, enter, me, setMe } from "../../lib/session.js";
import { button, pageHead } from "../../ui/controls.js";
import { confirmByName, confirmDialog } from "../../ui/dialog.js";
import { field, form, input, submit } from "../../ui/form.js";
import { toast } from "../../ui/toast.js";
import { setting } from "./parts.js";

export default function workspace() {
  const name = me?.workspace?.name ?? "";
  const leave = () => confirmDialog({
    title: `Leave ${name}?`,
    text: "The API keys and shared reports that you made here stop working. To come back, you will need an invitation.",
    action: "Leave",
    run: async () => enter(await api("POST", "/workspace:leave")),
  });
  return [
    pageHead("Workspace", [
      `Your role here: ${me?.workspace?.role}.`,
      me?.workspace?.first && " This workspace’s owners manage the whole server.",
    ]),
    setting("Name", "Members see it in the top bar, and invitations carry it.",
      form(rename, field("Workspace name", input("name", { value: name, required: true, disabled: !can("owner") })),
        can("owner") && h("div", "form-actions", submit("Save")))),
    setting("Leave", "The links you made stay with the workspace.", h("div", "form-actions", button("Leave workspace", { run: leave }))),
    can("owner") && setting("Erase analytics", "Removes every click and conversion recorded so far. The links keep working.",
      h("div", "form-actions", button("Erase all clicks", { run: () => erase(name) }))),
  ];
}

/** @param {Record<string, string>} body */
async function rename(body) {
  setMe(await api("PATCH", "/workspace", { body }));
  redraw();
  toast("Workspace renamed");
}

/** @param {string} name */
function erase(name) {
  confirmByName({
    title: "Erase all clicks?", text: "This cannot be undone.", action: "Erase", name,
    run: () => api("POST", "/erasures", { body: { workspace: true } }).then(() => toast("The clicks are being erased")),
  });
}
