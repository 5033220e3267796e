import fs from 'node:fs';
import path from 'node:path';
import { type LogEvent, RUNTIME_LOG } from '../model/event.ts';
import { type Item, senderOf } from '../model/inbox.ts';
import { inEnglish } from '../model/language.ts';
import { makeDirectory } from '../storage/write/files.ts';
import { appendEvent } from '../storage/write/log-file.ts';
import type { Writer } from './sessions/writer.ts';

/** `text` is a message's body, and is written only when `logging.messageBodies` asks for it. */
export type Details = { text?: string; level?: 'warn' | 'error' } & Record<string, unknown>;

function write(stateDir: string, event: LogEvent): void {
  const file = path.join(stateDir, RUNTIME_LOG);
  // A state directory that has vanished stays away.
  if (!fs.existsSync(stateDir)) return;
  makeDirectory(stateDir, path.dirname(file));
  appendEvent(file, event);
}

/** Adds a line to `logs/runtime.log`. An item's id is the trace of everything that it causes. */
export function logEvent(
  writer: Writer,
  event: string,
  sessionKey: string | null,
  item?: Item,
  details: Details = {},
): void {
  const { paths, config, detection } = writer.installation();
  if (detection.owner !== 'native') return;
  const { text, level = 'info', ...rest } = details;
  const body = config.settings.logging?.messageBodies ? text : undefined;
  const [ts, from] = [new Date(writer.now()).toISOString(), item ? senderOf(item.origin) : null];
  if (typeof rest.message === 'string') rest.message = inEnglish(rest.message);
  try {
    write(paths.stateDir, { ts, trace_id: item?.id ?? null, event, sessionKey, from, level, ...rest, text: body });
  } catch {
    // A log that cannot be written must not cost a message. The same cause stops the next real write, which names it.
  }
}
