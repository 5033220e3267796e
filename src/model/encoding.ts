import { isUtf8 } from 'node:buffer';
import { t } from './language.ts';

export const NOT_UTF8 = t`is not UTF-8 text`;

export const HOW_TO_CONVERT = t`Save it as UTF-8 in an editor, or convert it with "iconv -f UTF-16 -t UTF-8" (as PowerShell writes) or "iconv -f GBK -t UTF-8".`;

/** Whether decoding `bytes` lost something. The text is asked first, which is quicker, and may hold the mark itself. */
export const isGarbled = (text: string, bytes: Uint8Array): boolean => text.includes('\ufffd') && !isUtf8(bytes);

/** Why text with NUL bytes does not parse. UTF-16 has them between letters, and a lost block is a run of them. */
export function nulDamage(text: string): string | undefined {
  if (!text.includes('\0')) return undefined;
  return text.includes('\0'.repeat(4)) ? t`holds NUL bytes, as after a power cut` : NOT_UTF8;
}

/** A file's text as far as it can be read, and the first line that is not UTF-8, if there is one. */
export function decodeFile(bytes: Uint8Array): { text: string; badLine?: number } {
  const text = new TextDecoder().decode(bytes);
  if (isGarbled(text, bytes)) return { text, badLine: text.slice(0, text.indexOf('\ufffd')).split('\n').length };
  return { text, badLine: nulDamage(text) === NOT_UTF8 ? 1 : undefined };
}
