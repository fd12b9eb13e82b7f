// Who is at the panel. A station with no accounts shows none of this.

import { get, post, whenSignInIsNeeded } from "./api.js";
import { field, keypad, openDialog } from "./dialogs.js";
import { $, h, icon, refill } from "./dom.js";

const POLL_MS = 3000;

async function refresh() {
  const { name, accounts } = await get("session");
  $("account").hidden = !accounts.length;
  $("account").onclick = () => (name ? signOut(name) : signIn("operator", "", accounts));
  refill($("account"), name, () => [icon("person"), h("span.name", name ?? "Sign in")]);
  return accounts;
}

/** Resolves, once the dialog has closed, to whether someone signed in. */
function signIn(role, why, accounts) {
  const names = accounts.filter(([, has]) => role === "operator" || has === role).map(([name]) => name);
  const option = (name) => h("option", { value: name }, name);
  const who = h("select", { ariaLabel: "Name" }, names.map(option));
  const password = Object.assign(field("Password"), { type: "password" });
  let signedIn = false;

  async function work() {
    const typed = password.value;
    password.value = "";
    await post("session", { name: who.value, password: typed });
    signedIn = true;
    await refresh();
  }
  const body = [why && h("p.quiet", why), h(".pair", who, password), keypad(password)];
  const dialog = openDialog("Sign in", body, [["Sign in", work]]);
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(signedIn)));
}

function signOut(name) {
  const body = h("p.quiet", "The line goes on, and this page still shows it.");
  openDialog(`Sign ${name} out?`, body, [["Sign out", () => post("session/end").then(refresh)]]);
}

whenSignInIsNeeded(async (role, why) => signIn(role, why, await refresh()));

/** A session lapses by itself, and accounts are added while the console runs. */
export async function watchAccount() {
  await refresh().catch(() => {}); // the banner tells of a silence, and a change of any other fault
  setTimeout(watchAccount, POLL_MS);
}
