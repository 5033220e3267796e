import fs from 'node:fs';
import * as z from 'zod';
import { asFailure, BadInput } from '../../../model/errors.ts';
import { IMAGE_BYTES, type Image, imageTypeOf } from '../../../model/image.ts';
import { t } from '../../../model/language.ts';
import { inMib } from '../../../model/limits.ts';
import { redactedStart } from '../../../model/secrets.ts';

/** A file's path, a `data:` URL, `{ path }`, or `{ data }` in base64. */
export const imageSchema = z.union(
  [z.string(), z.looseObject({ data: z.string() }), z.looseObject({ path: z.string() }).transform(({ path }) => path)],
  t`expected a path, a data: URL or { data }`,
);

const HINT = t`Give a PNG, JPEG, GIF or WebP of up to ${inMib(IMAGE_BYTES)}: a file's path, a data: URL, or { "data": base64 }.`;

function readFile(file: string): Buffer | undefined {
  try {
    const stats = fs.statSync(file);
    return stats.isFile() && stats.size <= IMAGE_BYTES ? fs.readFileSync(file) : undefined;
  } catch (error) {
    throw new BadInput('bad-image', redactedStart(asFailure(error).message, 300), HINT);
  }
}

export function imageFrom(given: z.infer<typeof imageSchema>): Image {
  const isFile = typeof given === 'string' && !given.startsWith('data:');
  const written = typeof given === 'string' ? given : given.data;
  const bytes = isFile ? readFile(written) : Buffer.from(written.replace(/^data:[^,]*,/, ''), 'base64');
  const mimeType = bytes && bytes.length <= IMAGE_BYTES && imageTypeOf(bytes);
  if (mimeType) return { mimeType, data: bytes.toString('base64') };
  throw new BadInput(
    'bad-image',
    t`${isFile ? written : t`The image`} is too large, or no image that a model takes.`,
    HINT,
  );
}
