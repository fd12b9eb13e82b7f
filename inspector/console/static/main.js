// Switches between the views, and keeps asking how the line is.

import { watchAccount } from "./account.js";
import { get } from "./api.js";
import { showBanner } from "./banner.js";
import { $, fill, icon, notice, sentence, timeOf } from "./dom.js";
import * as job from "./job.js";
import * as line from "./line.js";
import * as log from "./log.js";
import * as products from "./products.js";
import * as rejects from "./rejects.js";
import * as teach from "./teach.js";

// A view has `update(line)`, called while it is open, and may have `enter(product)`, called first until it
// succeeds. The product is the number in an address such as #teach/2.
const VIEWS = { line, rejects, job, products, teach, log };
const POLL_MS = 250;
const PATIENCE_MS = 1500;
const SILENT = { status: null, silence: "The console does not answer." };

let latest;
let visit; // to the open view
let updating = false;

async function show(news) {
  showBanner((latest = news));
  const asked = visit;
  if (asked.name === "line") return line.update(news);
  // Other views may ask the server for more, which must never hold up the banner.
  if (updating) return;
  updating = true;
  const view = VIEWS[asked.name];
  let trouble;
  try {
    if (!asked.entered) await view.enter?.(asked.product);
    asked.entered = true;
    await view.update(news);
    if (asked === visit) $(`${asked.name}-view`).inert = false;
  } catch (error) {
    trouble = !news.silence && notice("bad", `This view is out of date. ${sentence(error.message)}`);
  }
  updating = false;
  if (asked === visit) fill($("trouble"), trouble);
}

function open() {
  const [asked, product] = location.hash.slice(1).split("/");
  const name = (document.body.dataset.view = Object.hasOwn(VIEWS, asked) ? asked : "line");
  for (const each of Object.keys(VIEWS)) $(`${each}-view`).hidden = each !== name;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}`;
  visit = { name, product: Number(product) };
  // Until its first update, a view's buttons would do nothing, or act on what the last visit showed.
  $(`${name}-view`).inert = name !== "line";
  fill($("trouble"));
  if (latest) show(latest);
}

async function poll() {
  const news = await get("line", {}, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => SILENT);
  if (!document.hidden) await line.prepare(news);
  setTimeout(poll, POLL_MS);
  $("clock").textContent = timeOf(Date.now());
  show(news);
}

for (const element of document.querySelectorAll("[data-icon]")) element.prepend(icon(element.dataset.icon));
addEventListener("hashchange", open);
// A hidden or sleeping page is not kept up to date, so it must wake with no old state on it.
document.addEventListener("visibilitychange", () => show({ status: null, silence: "Reconnecting…" }));
open();
poll();
watchAccount();
