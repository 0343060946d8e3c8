// Whose this tab is. A page belongs to one user and one workspace for as long as it is loaded, and says so in every
// address and request, because all tabs share one cookie. Changing either of them loads a new page.

/** The ids, each empty until it is known. */
export const tab = { workspace: new URLSearchParams(location.search).get("workspace") ?? "", user: "" };

/**
 * Adds a workspace to an address on this server, unless it names one already.
 * @param {string} address
 * @param {string} [workspace] this tab's by default
 */
export function inWorkspace(address, workspace = tab.workspace) {
  const url = new URL(address, location.origin);
  if (workspace && !url.searchParams.get("workspace")) url.searchParams.set("workspace", workspace);
  return url.pathname + url.search + url.hash;
}
