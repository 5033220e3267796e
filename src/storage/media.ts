import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { Entry } from '../model/entry.ts';
import type { Message } from '../model/message.ts';

/** A name alone, so that a transcript cannot point outside the media folder. */
const INBOUND_NAME = /(?:^media:\/|[/\\]media)[/\\]inbound[/\\]([^./\\\0][^/\\\0]*)$/;
/** OpenClaw sends no larger one. */
const MOST_IMAGE_BYTES = 6 * 2 ** 20;
/** Images go out for three answered turns. This leaves room for unanswered ones in between. */
const RECENT_PROMPTS = 12;

function imageIn(stateDir: string, url = ''): string | undefined {
  const name = INBOUND_NAME.exec(url)?.[1];
  if (name === undefined) return undefined;
  const file = path.join(stateDir, 'media/inbound', name);
  try {
    const stats = fs.lstatSync(file);
    return stats.isFile() && stats.size <= MOST_IMAGE_BYTES ? fs.readFileSync(file, 'base64') : undefined;
  } catch {
    // OpenClaw too goes on without an image that it cannot read.
    return undefined;
  }
}

/** How releases before 2026.8 list a message's files. */
const pathsSchema = z.object({ MediaPaths: z.array(z.string()), MediaTypes: z.array(z.string()) });

function filesOf(message: Message): NonNullable<Message['__openclaw']>['media'] {
  const listed = message.__openclaw && pathsSchema.safeParse(message).data;
  return (
    message.__openclaw?.media ?? listed?.MediaPaths.map((url, at) => ({ url, contentType: listed.MediaTypes[at] }))
  );
}

function withImageData(message: Message, stateDir: string): Message {
  const media = filesOf(message)?.flatMap((file) => {
    const data = file?.contentType?.startsWith('image/') ? imageIn(stateDir, file.url) : undefined;
    return data === undefined ? [] : { ...file, data };
  });
  return { ...message, __openclaw: { ...message.__openclaw, media } };
}

/** The branch with the images that people attached to its latest messages. One whose file is gone is left out. */
export function withAttachedImages(branch: Entry[], stateDir: string): Entry[] {
  const prompts = branch.filter(({ message }) => message?.role === 'user' && !message.provenance);
  const recent = new Set(prompts.slice(-RECENT_PROMPTS));
  return branch.map((entry) =>
    entry.message && recent.has(entry) && filesOf(entry.message)
      ? { ...entry, message: withImageData(entry.message, stateDir) }
      : entry,
  );
}
