import * as z from 'zod';
import { parseJson } from './lenient.ts';

const providerError = z.object({ error: z.object({ type: z.string(), message: z.string() }) });

/** A provider's answer is stored whole, often after its status: `429 {"error":{…}}`. */
export function plainError(stored = 'no message recorded'): string {
  const start = Math.max(0, stored.indexOf('{'));
  const { error } = providerError.safeParse(parseJson(stored.slice(start))).data ?? {};
  return error ? `${stored.slice(0, start)}${error.type}: ${error.message}` : stored;
}
