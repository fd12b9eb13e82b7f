// The Log view: the journal's changes, newest first.

import { get } from "./api.js";
import { action } from "./dialogs.js";
import { $, dateOf, fill, h, sentence } from "./dom.js";

const KINDS = {
  start: "Station started",
  load_job: "Job loaded",
  close_job: "Job closed",
  move: "Position moved",
  stop: "Line stopped",
  clear: "Stop cleared",
  accept_journal: "Journal accepted",
  void: "Card voided",
  model: "Model changed",
};

let oldest;

function row({ time, kind, by, detail }) {
  const what = KINDS[kind] ?? sentence(kind.replaceAll("_", " "));
  return h("tr", h("td.quiet", dateOf(time)), h("td", h("b", what)), h("td.quiet", by), h("td", detail));
}

async function load(before) {
  const { events, more } = await get("events", { before });
  oldest = events.at(-1)?.id;
  $("older-events").hidden = !more;
  fill($("events"), before && [...$("events").children], events.map(row));
}

export const enter = () => load();

$("older-events").onclick = action(() => load(oldest));
