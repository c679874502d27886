// Calls the server. The token moves from the link's fragment to this tab's storage, and out of the address bar.

export class LockedError extends Error {}

/** True if the address held a token. */
export function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return false;
  sessionStorage.setItem("token", encodeURIComponent(token));
  history.replaceState(null, "", location.pathname);
  return true;
}

export async function call(path, { query = {}, ...options } = {}) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };
  let response;
  try {
    response = await fetch(`api/${path}?${new URLSearchParams(query)}`, { ...options, headers });
  } catch {
    throw new Error("The dashboard is not answering. Is voicegw dashboard still running?");
  }
  if (response.status === 500) throw new Error("Something went wrong. The dashboard's log says where.");
  const answer = await response.json();
  if (!response.ok) throw new (response.status === 401 ? LockedError : Error)(answer.error);
  return answer;
}
