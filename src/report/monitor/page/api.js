// Asking the service.

export const PATIENCE_MS = 10000;

export async function ask(path, patience = PATIENCE_MS) {
  const response = await fetch(`api/v1/${path}`, { signal: AbortSignal.timeout(patience) });
  if (response.ok) return response.json();
  const ours = response.headers.get('Content-Type')?.startsWith('text/plain');
  throw new Error(ours ? (await response.text()).trim() : `the server answered ${response.status}`);
}

export function describe(error) {
  if (error.name === 'TimeoutError') return 'it does not answer';
  return error instanceof TypeError ? 'it cannot be reached' : error.message;
}
