// The closed jobs, and their documents.

import { change, get } from "./api.js";
import { button, keypad, openDialog, showReport, toast, wordField } from "./dialogs.js";
import { $, counts, dateOf, fill, h, icon, notice, several } from "./dom.js";

export let listedJobs = []; // newest first

function confirmForGood({ id, name }) {
  const body = h("p", "Its secrets, such as PINs, are destroyed. A later reprint list must bring its own.");
  const work = () =>
    change("close_job", { for_good: true, job: id }).then(() => toast(`${name} is closed for good.`));
  openDialog(`Close ${name} for good?`, body, [["Destroy its secrets", work, ".danger"]]);
}

export function showAccount(account) {
  const { ordered, passed, rejected, never_seen: unseen, unlisted, elsewhere } = account;
  const { id, name, order, for_good: forGood } = account.job;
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
    h("p.quiet", "These count the order’s numbers, each once, however many cards it took."),
    counts({ ordered, made: passed, "lost, not remade": rejected, "never seen": unseen }),
    unlisted > 0 &&
      notice("warn", `${several(unlisted, "card")} passed with a number that is not in the order.`),
    elsewhere > 0 && notice("warn", `${several(elsewhere, "missing number")} passed in another job.`),
    forGood && h("p.quiet", "It is closed for good, and its secrets are destroyed."),
    downloads("reprint", "Reprint list", several(rejected + unseen - elsewhere, "number")),
    downloads("reconciliation", "Reconciliation", "The counts above"),
  ];
  const report = ["Read the report", () => showReport(name, "report", { job: id }), ""];
  const end = order?.values && !forGood && ["Close for good", () => confirmForGood(account.job), ".danger"];
  openDialog(name, body, [end, report], { dismiss: "Done" });
}

function tile({ id, name, closed, cards }) {
  const parts = [h("b", name), `${several(cards, "card")} inspected`, h("span.quiet", dateOf(closed))];
  return button(parts, async () => showAccount(await get(`jobs/${id}`)), ".tile");
}

export async function loadJobs(named = "", before = null) {
  const { jobs, more } = await get("jobs", { named, before });
  listedJobs = before ? [...listedJobs, ...jobs] : jobs;
  const closed = listedJobs.filter((each) => each.closed);
  const none = named
    ? `No closed job has “${named}” in its name.`
    : "A closed job’s reconciliation and reprint list appear here.";
  fill(
    $("jobs"),
    named && button("Show all jobs", () => loadJobs()),
    closed.length ? closed.map(tile) : h("p.empty", none),
    more && button("Show older jobs", () => loadJobs(named, jobs.at(-1).id)),
  );
}

$("find-job").onclick = () => {
  const input = wordField("Part of its name");
  openDialog("Find a job", [input, keypad(input)], [["Find", () => loadJobs(input.value.trim())]]);
};
