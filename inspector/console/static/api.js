// Talking to the console's server. A refusal is thrown as an Error with the server's sentence.

let signIn;

/** `ask(role, why)` resolves to whether someone has signed in, and the refused call is then made again. */
export const whenSignInIsNeeded = (ask) => (signIn = ask);

async function call(path, options) {
  const response = await fetch(`${location.origin}/api/${path}`, options).catch(() => {
    throw new Error("The console does not answer.");
  });
  if (response.ok) return response.json();
  if (response.status === 413) throw new Error("That file is larger than the limit of 256 MB.");
  const refusal = await response.json().catch(() => ({ detail: `The console failed (${response.status}).` }));
  if (refusal.needs && (await signIn(refusal.needs, refusal.detail))) return call(path, options);
  throw new Error(refusal.detail);
}

export function get(path, query = {}, options = {}) {
  const given = Object.entries(query).filter(([, value]) => value);
  return call(`${path}?${new URLSearchParams(given)}`, options);
}

export const post = (path, body = {}) =>
  call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export const change = (op, fields) => post("changes", { op, ...fields });

/** The open job as the page shows it. The station refuses a change if that is no longer so. */
export const premiseOf = (job) => ({ job: job?.id ?? 0, listing: job?.listing?.hash });

/** Send files one by one, and give the name of their batch. */
export async function upload(files, progress = () => {}) {
  const batch = await post("uploads");
  for (const [index, file] of files.entries()) {
    progress(index);
    await call(`uploads/${batch}?${new URLSearchParams({ name: file.name })}`, { method: "PUT", body: file });
  }
  return batch;
}
