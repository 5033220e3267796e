import type { Config } from '../config/config.ts';
import { t } from '../model/language.ts';
import { shortPlace } from './format.ts';
import { faint, type Span } from './line.ts';

/** `session.dmScope, openclaw.json:14`, or `session.dmScope not set` for a default. */
export function settingNote(config: Config, setting: string | undefined): Span | undefined {
  if (setting === undefined) return undefined;
  const place = config.locate(setting);
  const name = setting.replace(/\.(\d+)(?=\.|$)/g, '[$1]');
  return faint(place ? `${name}, ${shortPlace(place)}` : t`${name} not set`);
}
