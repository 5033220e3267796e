import * as z from 'zod';
import { excerpt } from './excerpt.ts';
import { t } from './language.ts';
import { parseJson, text } from './lenient.ts';
import { redact } from './secrets.ts';

const providerError = z.object({ error: z.object({ type: text, message: z.string() }) });

/** A provider's answer is stored whole, often after its status: `429 {"error":{…}}`. A chain of fallbacks has several. */
export const plainError = (stored = t`no message recorded`): string =>
  stored.replace(/\{.*?\}(?=\s*$| \(\w+\)| \| )/gs, (json) => {
    const { error } = providerError.safeParse(parseJson(json)).data ?? {};
    return error ? `${error.type ? `${error.type}: ` : ''}${error.message}` : json;
  });

export const briefError = (stored: string | undefined): string =>
  excerpt(redact(plainError(stored)).replace(/\.\s*$/, ''), 300);

export const quotedError = (stored: string | undefined): string => `"${briefError(stored)}"`;

const ABOUT_THE_REQUEST = /\b(400|413|422)\b|invalid_request_error/i;
export const ABOUT_THE_ACCOUNT = /credit|billing|quota|rate limit|usage limit/i;

/** The provider objects to what was sent, so sending it again will not help. */
export const isRefusedRequest = (error = ''): boolean =>
  ABOUT_THE_REQUEST.test(error) && !ABOUT_THE_ACCOUNT.test(error);

const ABOUT_A_TOOL =
  /invalid schema|input_schema|function_declarations|\btools(?:\.\d|\[\d)|tool(?:'s)? (?:schema|definition|names?\b)|json schema/i;
const ABOUT_THE_MODEL =
  /(?:invalid|unknown|unsupported|not a valid|no such) model|model_not_(?:found|supported)|model\b.{0,80}\b(?:not found|does not exist|is not (?:supported|available))|unsupported (?:parameter|value)|模型不存在/i;

/** What the error blames outside the conversation. No rewind or reset mends that. */
export const faultBesideHistory = (error = ''): 'tool' | 'model' | undefined =>
  ABOUT_A_TOOL.test(error) ? 'tool' : ABOUT_THE_MODEL.test(error) ? 'model' : undefined;

/** The same for two errors that differ only in numbers and request ids. */
export const errorKind = (error: string): string => error.replace(/(?<=.)\b[\w-]*\d[\w-]*/g, '#');
