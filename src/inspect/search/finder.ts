import { once } from 'node:events';
import { BadInput } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { LIMITS } from '../../model/limits.ts';
import { inBothWidths, patternOf } from '../../model/words.ts';

export type Range = readonly [start: number, end: number];

/** Knows what is being looked for. */
export interface Finder {
  /** Picks, among stored bytes, at least every line that holds a match. */
  sieve: RegExp;
  /** The first match in each text. */
  find(texts: string[], signal?: AbortSignal): Promise<(Range | undefined)[]>;
  close(): void;
}

const LONGEST_QUERY = 1000;
const SHORT_ESCAPES = '"\\/\b\f\n\r\t';

const hex = (code: number, digits: number): string => code.toString(16).padStart(digits, '0');
const asBytes = (text: string): string => [...Buffer.from(text)].map((byte) => `\\x${hex(byte, 2)}`).join('');

/** Letters with more than two forms, which case conversion alone does not lead to. */
const OTHER_CASES: Record<string, string> = { σ: 'ς', ß: 'ẞ', μ: 'µ', ω: '\u2126', å: '\u212b' };

/** Patterns for each way that JSON may store this character, in either case. */
function storedForms(character: string): string[] {
  if (/[a-z\d ]/i.test(character)) return [character];
  const lower = character.toUpperCase().toLowerCase();
  const cases = [character, character.toLowerCase(), character.toUpperCase(), lower, OTHER_CASES[lower] ?? character];
  const forms = [...new Set(cases)].flatMap((one) => [
    asBytes(one),
    one.replace(/./gs, (unit) => `\\\\u${hex(unit.charCodeAt(0), 4)}`),
  ]);
  if (SHORT_ESCAPES.includes(character)) forms.push(asBytes(`\\${JSON.stringify(character).at(-2)}`));
  return forms;
}

function textFinder(sought: string): Finder {
  const characters = [...sought].map(inBothWidths);
  const pattern = patternOf(sought);
  const rangeIn = (text: string): Range | undefined => {
    const found = pattern.exec(text);
    return found ? [found.index, found.index + found[0].length] : undefined;
  };
  return {
    sieve: new RegExp(characters.map((widths) => `(?:${widths.flatMap(storedForms).join('|')})`).join(''), 'gi'),
    find: async (texts) => texts.map(rangeIn),
    close: () => {},
  };
}

const MATCHING_THREAD = `import('node:worker_threads').then(({ parentPort, workerData: pattern }) =>
  parentPort.on('message', (texts) => parentPort.postMessage(texts.map((text) => {
    const found = pattern.exec(text);
    return found ? [found.index, found.index + found[0].length] : undefined;
  }))))`;

function compiled(source: string): RegExp {
  try {
    // Unicode mode rejects harmless escapes such as \\-, so it is used only where the pattern asks for it.
    return new RegExp(source, /\\[pPu]\{|[\u{10000}-\u{10ffff}]/u.test(source) ? 'imu' : 'im');
  } catch (error) {
    throw new BadInput('bad-regex', `${(error as Error).message}.`, t`Correct it, or search for it as plain text.`);
  }
}

/** A pattern can take for ever, and only a thread of its own can be stopped in the middle of a match. */
async function regexFinder(source: string): Promise<Finder> {
  const workerData = compiled(source);
  const { Worker } = await import('node:worker_threads');
  const worker = new Worker(MATCHING_THREAD, { eval: true, workerData, execArgv: [] });
  await once(worker, 'online');
  async function find(texts: string[], signal?: AbortSignal): Promise<(Range | undefined)[]> {
    const stop = new AbortController();
    const abort = (): void => stop.abort();
    const timer = setTimeout(abort, LIMITS.regexMs);
    signal?.addEventListener('abort', abort);
    worker.postMessage(texts);
    try {
      return (await once(worker, 'message', { signal: stop.signal }))[0];
    } catch {
      signal?.throwIfAborted();
      const message = t`/${source}/ did not finish one stretch of text within ${LIMITS.regexMs / 1000} s.`;
      throw new BadInput('slow-regex', message, t`Avoid nested repeats such as (a+)+, and a leading .*`);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    }
  }
  return { sieve: /\S/g, find, close: () => void worker.terminate() };
}

export async function finderFor(sought: string, isRegex: boolean): Promise<Finder> {
  if (sought.trim() === '') throw new BadInput('empty-search', t`There is nothing to search for.`, t`Give some text.`);
  if (sought.length > LONGEST_QUERY) {
    throw new BadInput('long-search', t`A search is limited to ${LONGEST_QUERY} characters.`, t`Search for a part.`);
  }
  return isRegex ? regexFinder(sought) : textFinder(sought);
}
