import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { parseJsonLine } from '../model/json.ts';
import { type OutgoingReply, outgoingReplySchema, REPLY_LIFE_MS } from '../model/outbox.ts';
import { unlessMissing } from '../model/paths.ts';
import { decode } from './files.ts';

/** Replies and acknowledgements, a line each. The order of the lines is the order of delivery, whatever the clock does. */
export const outboxFile = (stateDir: string): string => path.join(stateDir, 'clawscope-outbox.jsonl');

/** It exists once an adapter has acknowledged a reply. */
export const adapterMark = (stateDir: string): string => `${outboxFile(stateDir)}.acknowledged`;

const lineSchema = z.union([outgoingReplySchema, z.object({ acknowledged: z.array(z.string()) })]);

export interface Outbox {
  /** Oldest first. */
  waiting: OutgoingReply[];
  /** Never acknowledged, and still in the file. */
  expired: OutgoingReply[];
  acknowledged: Set<string>;
  /** By number. A killed writer leaves one, and its reply is stored again in whole. */
  unreadableLines: number[];
}

export function readOutbox(stateDir: string, now: number): Outbox {
  const lines = decode(unlessMissing(() => fs.readFileSync(outboxFile(stateDir))) ?? Buffer.of()).split('\n');
  const replies = new Map<string, OutgoingReply>();
  const outbox: Outbox = { waiting: [], expired: [], acknowledged: new Set(), unreadableLines: [] };
  for (const [at, line] of lines.entries()) {
    if (line.trim() === '') continue;
    const record = parseJsonLine(lineSchema, line);
    if (!record) {
      // The last line may still be growing.
      if (at < lines.length - 1) outbox.unreadableLines.push(at + 1);
    } else if ('acknowledged' in record) {
      for (const id of record.acknowledged) outbox.acknowledged.add(id);
    } else if (!replies.has(record.id)) replies.set(record.id, record);
  }
  for (const reply of replies.values()) {
    if (!outbox.acknowledged.has(reply.id))
      outbox[now - reply.createdAt > REPLY_LIFE_MS ? 'expired' : 'waiting'].push(reply);
  }
  return outbox;
}
