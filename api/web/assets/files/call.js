// Calls an operation as the signed-in person.

export class Refusal extends Error {
  constructor({ code, message, fields = [] }) {
    super(message);
    Object.assign(this, { code, fields });
  }
}

/** Posts input to a URL made by ui.Action, and returns the result or throws a Refusal. */
export async function call(url, input = {}, signal = undefined) {
  let response, body;
  try {
    response = await fetch(url, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(input), signal });
    body = await response.json();
  } catch {
    throw new Refusal({ code: "unavailable", message: "Cadence did not answer. Check whether it took effect, then try again." });
  }
  if (!response.ok) throw new Refusal(body.error);
  return body;
}
