import JSON5 from 'json5';
import { isRecord, parseJson } from '../../model/lenient.ts';

const FIELD = /"((?:[^"\\\n]|\\.){1,1024})"\s*:\s*(?=\{)/g;
const NEXT_ROW = /"agent:[^"\\\n]*"\s*:\s*\{/g;
/** A string ends with its line at the latest, so that a lost quote spoils one row only. */
const STRING_OR_BRACE = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[{}]/g;
const PLAIN_KEYS = ['main', 'global', 'unknown'];

/** The object that `text` starts with, and its length. */
function leadingObject(text: string): { value: unknown; length: number } | undefined {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(STRING_OR_BRACE)) {
    depth += token === '{' ? 1 : token === '}' ? -1 : 0;
    if (depth > 0) continue;
    const json = text.slice(0, index + 1);
    try {
      return { value: parseJson(json) ?? JSON5.parse(json), length: json.length };
    } catch {
      return undefined;
    }
  }
  return undefined;
}

/** The rows of a damaged store that are whole in themselves, in any layout. */
export function salvageRows(text: string): Record<string, unknown> {
  const rows = new Map<string, unknown>();
  const fields = new RegExp(FIELD);
  for (let found = fields.exec(text); found; found = fields.exec(text)) {
    const key = parseJson(`"${found[1]}"`);
    if (typeof key !== 'string' || !(key.includes(':') || PLAIN_KEYS.includes(key))) continue;
    NEXT_ROW.lastIndex = fields.lastIndex;
    const row = leadingObject(text.slice(fields.lastIndex, NEXT_ROW.exec(text)?.index));
    if (!row || !isRecord(row.value) || !(key.startsWith('agent:') || 'sessionId' in row.value)) continue;
    rows.set(key, row.value);
    fields.lastIndex += row.length;
  }
  return Object.fromEntries(rows);
}
