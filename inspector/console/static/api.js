// Talking to the console's server. A refusal is thrown as an Error with the server's sentence.

async function call(path, options) {
  const response = await fetch(`${location.origin}/api/${path}`, options).catch(() => {
    throw new Error("The console does not answer.");
  });
  if (response.ok) return response.json();
  if (response.status === 413) throw new Error("That file is larger than the limit of 256 MB.");
  const refusal = await response.json().catch(() => ({ detail: `The console failed (${response.status}).` }));
  throw new Error(refusal.detail);
}

export function get(path, query = {}, options = {}) {
  const given = Object.entries(query).filter(([, value]) => value);
  return call(`${path}?${new URLSearchParams(given)}`, options);
}

export const post = (path, body = {}) =>
  call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export const change = (op, fields) => post("changes", { op, ...fields });

/** Send files one by one, and give the name of their batch. */
export async function upload(files, progress = () => {}) {
  const batch = await post("uploads");
  for (const [index, file] of files.entries()) {
    progress(index);
    await call(`uploads/${batch}?${new URLSearchParams({ name: file.name })}`, { method: "PUT", body: file });
  }
  return batch;
}
