// The Log view: the journal's changes, newest first, and the report of a shift.

import { get } from "./api.js";
import { inWords } from "./card.js";
import { action, openDialog, showReport } from "./dialogs.js";
import { $, dateOf, h, refill, sentence } from "./dom.js";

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
  product: "Changeover",
};

const REFRESH_MS = 1000;
const SHIFT_MS = 8 * 3600 * 1000;

let rows = []; // newest first, with no gap
let asked = 0;

function row({ time, kind, by, detail }) {
  const what = KINDS[kind] ?? sentence(kind.replaceAll("_", " "));
  const cells = [h("td.quiet", dateOf(time)), h("td", h("b", what)), h("td.quiet.who", by)];
  return h("tr", cells, h("td", inWords(detail)));
}

function show(events, more) {
  rows = events;
  $("older-events").hidden = !more;
  refill($("events"), [rows[0], rows.length], () => rows.map(row));
}

/** The older pages that were asked for stay, as long as the newest page still joins them. */
export async function update() {
  if (Date.now() - asked < REFRESH_MS) return;
  asked = Date.now();
  const { events, more } = await get("events");
  const joint = rows.findIndex(({ id, time }) => id === events.at(-1)?.id && time === events.at(-1).time);
  if (joint < 0) show(events, more);
  else show([...events, ...rows.slice(joint + 1)], !$("older-events").hidden);
}

async function older() {
  const { events, more } = await get("events", { before: rows.at(-1).id });
  show([...rows, ...events], more);
}

function askShift() {
  const input = (label, time) =>
    h("input", { type: "datetime-local", ariaLabel: label, value: dateOf(time).slice(0, 16) });
  const soon = Date.now() + 60_000; // so that this minute is in it
  const [since, until] = [input("From", soon - SHIFT_MS), input("To", soon)];

  function work() {
    if (!(since.value && since.value < until.value)) throw new Error("The shift must end after it begins.");
    const [from, to] = [since, until].map(({ value }) => new Date(value).toISOString());
    showReport("Report of a shift", "report", { since: from, until: to });
  }
  const body = h(".pair", h("label.stack", "From", since), h("label.stack", "To", until));
  openDialog("Report of a shift", body, [["Read the report", work]]);
}

$("older-events").onclick = action(older);
$("shift-report").onclick = askShift;
