import { configSnippet } from '../../../config/spellings.ts';
import type { Finding } from '../../../model/finding.ts';
import { grouped } from '../../../model/numbers.ts';
import type { MemoryFile } from '../../memory/files.ts';

export function bootstrapTruncated({ path: file, cut, chars, isOnDisk }: MemoryFile): Finding[] {
  if (!cut) return [];
  const { rawChars, injectedChars, setting, limit = 0 } = cut;
  const isMended = cut.isOutdated || (isOnDisk && chars <= injectedChars);
  const needed =
    Math.ceil((setting === 'bootstrapMaxChars' ? rawChars : limit + rawChars - injectedChars) / 1000) * 1000;
  return [
    {
      code: 'bootstrap-truncated',
      severity: isMended ? 'info' : 'warning',
      message: `Only ${grouped(injectedChars)} of the ${grouped(rawChars)} characters of ${file} ${isMended ? 'reached the model in an earlier turn' : 'reach the model'}: ${setting ?? 'a fixed limit'} (${grouped(limit)}) cuts it.`,
      fix: `Shorten it, moving detail into memory/${setting ? `, or raise agents.defaults.${setting}` : ''}.`,
      snippet: setting && configSnippet(`agents.defaults.${setting}`, needed),
      file,
    },
  ];
}
