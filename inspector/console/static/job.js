// The Job view: the open job, the next one, and the documents of those that are closed.

import { change, get, post, upload } from "./api.js";
import { number, numberRows, voidPass } from "./card.js";
import {
  action,
  button,
  field,
  keypad,
  numberField,
  openDialog,
  showReport,
  toast,
  wholeNumber,
} from "./dialogs.js";
import { $, count, counts, dateOf, fill, h, icon, notice, refill, several } from "./dom.js";

const CHECKS = {
  none: "No check digit",
  luhn: "Add a Luhn digit (ICCID)",
  mod97: "Add two mod-97 digits (EID)",
};

let job; // the open one; null if there is none, and undefined until the station says

export function progressOf({ listing, position, cards }) {
  if (!listing) return h("p", `${several(cards, "card")}, with numbers from the triggers`);
  const used = Math.min(position - 1, listing.count);
  const share = h("span.quiet.push", `${Math.floor((100 * used) / listing.count)}%`);
  return [
    h(".row", h(".figure", count(used), h("small", `of ${count(listing.count)}`)), share),
    h("progress", { max: listing.count, value: used }),
  ];
}

function move() {
  const input = field("Record");
  const help = h(
    "p.quiet",
    `The next card will be compared with this record, from 1 to ${count(job.listing.count)}.`,
  );
  const work = () => change("move", { record: wholeNumber(input) });
  openDialog("Move the position", [help, input, keypad(input)], [["Move", work]]);
}

function voidCard() {
  const input = numberField("Number");
  const help = h(
    "p.quiet",
    "For a card that passed, and was then ejected or destroyed. Type its whole number.",
  );
  const work = () => voidPass({ number: input.value });
  openDialog("Void a card", [help, input, keypad(input)], [["Void", work, ".danger"]]);
}

function close() {
  const left = job.listing ? job.listing.count - job.position + 1 : 0;
  const body = [
    left > 0 && notice("warn", `The list has ${several(left, "record")} left.`),
    h("p.quiet", "Every number without a pass goes on the reprint list."),
  ];
  const work = async () => showAccount((await change("close_job")).reconciliation);
  openDialog(`Close ${job.name}?`, body, [["Close the job", work]]);
}

function showAccount(account) {
  const { ordered, passed, rejected, never_seen: unseen, unlisted, elsewhere } = account;
  const { id, name } = account.job;
  const link = (name, kind, label) =>
    h(
      "a.button",
      { href: `/api/jobs/${id}/${name}.${kind}`, download: "", ariaLabel: `${label} as ${kind}` },
      icon("download"),
      kind.toUpperCase(),
    );
  const downloads = (name, label, note) =>
    h(
      ".row",
      h("", h("b", label), h("p.quiet", note)),
      h(
        ".row.push",
        ["xlsx", "csv"].map((kind) => link(name, kind, label)),
      ),
    );
  const body = [
    counts({ ordered, passed, rejected, "never seen": unseen }),
    unlisted > 0 &&
      notice("warn", `${several(unlisted, "card")} passed with a number that is not in the order.`),
    elsewhere > 0 && notice("warn", `${several(elsewhere, "missing number")} passed in another job.`),
    downloads("reprint", "Reprint list", several(rejected + unseen - elsewhere, "number")),
    downloads("reconciliation", "Reconciliation", "The counts above"),
  ];
  const report = ["Read the report", () => showReport(name, `/api/jobs/${id}/report`), ""];
  openDialog(name, body, [report], { dismiss: "Done" });
}

async function chooseJob(start, likely) {
  const option = ({ id, name, closed }) =>
    h("option", { value: id, selected: id === likely }, `${id}: ${name}${closed ? "" : " (open)"}`);
  const jobs = h("select", { ariaLabel: "Job" }, (await get("jobs")).map(option));
  const help = h(
    "p.quiet",
    "The job keeps its passes. An amended list replaces its order. A reprint list runs once, " +
      "and the line then returns to where it stood.",
  );
  const load = (how, done) => () => start({ [how]: true, job: Number(jobs.value) }, done);
  const choices = [
    ["Reprint", load("reprint", "The reprint list continues the job."), ""],
    ["Amend the order", load("amend", "The amended list continues the job.")],
  ];
  openDialog("Continue a job", [help, jobs], choices);
}

function confirmReuse(start, passed) {
  const body = [
    notice("warn", passed),
    h("p", "A second card with each of these numbers will pass. Do this only if the order asks for it."),
    h("p.quiet", "The journal records who allowed it."),
  ];
  const work = () => start({ reuse: true }, "The job has started, and may reuse numbers.");
  openDialog("Reuse the numbers?", body, [["Reuse the numbers", work, ".danger"]]);
}

/** What a list has besides its keys. */
function also({ fields, files }) {
  const names = [...Object.keys(fields), ...(files ? ["its image"] : [])];
  return names.length ? `, each with ${new Intl.ListFormat("en-GB").format(names)}` : "";
}

/** Have the station check a list, and offer the ways to start it. */
async function check(title, order) {
  const { listing, overlaps } = await post("jobs", { ...order, check_only: true, reuse: true });
  async function start(how, done) {
    await post("jobs", { ...order, ...how });
    fill($("checked"));
    toast(done);
  }
  const where = (each) => `${count(each.count)} ${each.job_id ? `in ${each.job}` : "with no job open"}`;
  const passed = overlaps.length > 0 && `Already passed: ${overlaps.map(where).join(", ")}.`;
  fill(
    $("checked"),
    notice(
      "good",
      `${title}: ${several(listing.count, "number")} of ${listing.length} characters, with no repeat${also(listing)}.`,
    ),
    passed && notice("warn", passed),
    h(
      ".row",
      button("Start the job", () => start({}, "The job has started."), passed ? "" : ".primary"),
      button("Run as a reprint list", () => start({ reprint: true }, "The reprint list continues the job.")),
      button("Continue a job", () => chooseJob(start, overlaps[0]?.job_id ?? job?.id)),
      passed && button("Reuse the numbers", () => confirmReuse(start, passed)),
    ),
    numberRows({ First: number(listing.first), Last: number(listing.last) }),
  );
}

async function checkFile() {
  const [file] = $("job-file").files;
  $("job-file").value = "";
  fill($("checked"), h("p.quiet", `Checking ${file.name}…`));
  try {
    await check(file.name, { batch: await upload([file]), file: file.name });
  } catch (error) {
    fill($("checked"), notice("bad", error.message));
  }
}

function askCounter() {
  const [start, amount] = [field("First number, without check digits"), field("Count")];
  const options = Object.entries(CHECKS).map(([value, label]) => h("option", { value }, label));
  const digits = h("select", { ariaLabel: "Check digits" }, options);
  const counter = () => ({ start: start.value, count: wholeNumber(amount), check: digits.value });
  const body = [start, amount, digits, keypad(start, amount)];
  openDialog("Consecutive numbers", body, [["Check", () => check("Counter", { counter: counter() })]]);
}

export async function enter() {
  const closed = (await get("jobs")).filter((each) => each.closed);
  const row = ({ id, name, closed: time, passed, failed }) =>
    button(
      [h("b", name), `${count(passed)} passed · ${count(failed)} rejected`, h("span.quiet", dateOf(time))],
      async () => showAccount(await get(`jobs/${id}`)),
      ".tile",
    );
  fill(
    $("jobs"),
    closed.length
      ? closed.map(row)
      : h("p.empty", "A closed job’s reconciliation and reprint list appear here."),
  );
}

const facts = h(".stack");

export function update({ status }) {
  const before = job;
  job = status?.job;
  refill($("open-job"), [Boolean(status), job?.id, job?.listing?.hash], () => [
    h("h2", "Open job"),
    job
      ? [h("h3", job.name), facts]
      : h("p.empty", status ? "No job is open." : "The station does not answer."),
    job &&
      h(
        ".row",
        job.listing && button("Move the position", move),
        button("Void a card", voidCard),
        button("Close the job", close, ".push"),
      ),
  ]);
  if (job) {
    const next = status.next_expected && [
      h("p.quiet", `The next card is record ${count(job.position)}:`),
      h(".numbers", number(status.next_expected)),
    ];
    fill(
      facts,
      progressOf(job),
      counts({ passed: job.passed, rejected: job.failed, voided: job.voided }),
      next,
    );
  }
  if (before?.id !== job?.id) return enter();
}

$("choose-job").onclick = () => $("job-file").click();
$("job-file").onchange = action(checkFile);
$("counter-job").onclick = askCounter;
