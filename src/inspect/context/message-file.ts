import fs from 'node:fs';
import { buffer } from 'node:stream/consumers';
import * as z from 'zod';
import { asFailure, BadInput } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { inMib, LIMITS } from '../../model/limits.ts';
import { type Message, messageSchema } from '../../model/message.ts';
import { decode } from '../../storage/files.ts';
import { veiled } from './veiled.ts';

const SHAPE = t`Give a JSON array of transcript messages, such as [{"role": "user", "content": "Hi"}].`;

async function* limited(stream: AsyncIterable<Buffer>, name: string): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > LIMITS.transcriptLineBytes) {
      throw new BadInput(
        'too-large',
        t`${name} is over ${inMib(LIMITS.transcriptLineBytes)}.`,
        t`Give fewer messages.`,
      );
    }
    yield chunk;
  }
}

/** A JSON array of transcript messages, from a file or, for `-`, from `stdin`. */
export async function readMessages(file: string, stdin: AsyncIterable<Buffer>): Promise<Message[]> {
  const name = file === '-' ? t`The input` : file;
  let value: unknown;
  try {
    value = JSON.parse(decode(await buffer(limited(file === '-' ? stdin : fs.createReadStream(file), name))));
  } catch (error) {
    if (error instanceof SyntaxError)
      throw new BadInput('bad-messages', t`${name} is not JSON: ${error.message}`, SHAPE);
    const { code, message, hint } = asFailure(error, file);
    throw new BadInput(code, message, hint);
  }
  const { data, error } = z.array(messageSchema).safeParse(value);
  if (data) return data.map(veiled);
  const [index] = error.issues[0]?.path ?? [];
  const cause = index === undefined ? t`is not an array` : t`has no "role" in item ${Number(index) + 1}`;
  throw new BadInput('bad-messages', t`${name} ${cause}.`, SHAPE);
}
