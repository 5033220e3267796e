const QUOTING = /\\(.?)|'([^']*)'?|"((?:\\.|[^"\\])*)"?/gs;
const WORD = /(?:\\.?|'[^']*'?|"(?:\\.|[^"\\])*"?|[^\s'"\\])+/gs;

const unquoted = (word: string): string =>
  word.replace(QUOTING, (_, escaped, single, double) => escaped ?? single ?? double.replace(/\\(["$`\\])/g, '$1'));

/** A command line that is still being typed. The last word is the one at the cursor, and may be empty. */
export function wordsOf(line: string): string[] {
  const found = [...line.matchAll(WORD)];
  const last = found.at(-1);
  const isBetweenWords = !last || last.index + last[0].length < line.length;
  return [...found.map(([word]) => unquoted(word)), ...(isBetweenWords ? [''] : [])];
}

/**
 * What bash should put in place of `tail`, the end of the line. It starts a new word after `:` and `=`, and inserts
 * text as it is, so whatever a chat called itself has to be quoted here.
 */
export function forBash(candidate: string, line: string, tail: string): string {
  const head = line.slice(0, line.length - tail.length);
  const rest = candidate.slice(wordsOf(head).at(-1)?.length);
  if (head.endsWith("'")) return rest.replaceAll("'", String.raw`'\''`);
  if (head.endsWith('"')) return rest.replace(/["$`\\]/g, '\\$&').replaceAll('!', String.raw`"\!"`);
  return rest.replace(/[^\w@%+=:,./\u0080-\uffff-]/g, '\\$&');
}
