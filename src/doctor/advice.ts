import { t } from '../model/language.ts';
import { ABOUT_THE_ACCOUNT, faultBesideHistory, isRefusedRequest } from '../model/provider-error.ts';

const KNOWN: [RegExp, string][] = [
  [
    /database disk image is malformed|SQLITE_CORRUPT/,
    t`A database is damaged. With the gateway stopped, run "PRAGMA integrity_check" in sqlite3 on state/openclaw.sqlite and on each agent's. REINDEX mends an index; anything else needs a backup.`,
  ],
  [/\bENOSPC\b|database or disk is full/, t`The disk is full. Free some space, then restart the gateway.`],
  [
    /\bis archived\b/,
    t`Restore the session in OpenClaw's session list. No message reopens it, and those it refused must be sent again.`,
  ],
  [/bot was blocked by the user/, t`That person has blocked the bot. Nothing reaches them until they unblock it.`],
  [/bot was kicked|bot is not a member/, t`Add the bot to that chat again.`],
  [/409: Conflict.*getUpdates/, t`Another program polls with the same bot token. Stop that one.`],
];

const ABOUT_THE_KEY =
  /\b401\b|authentication[_ ](?:error|failed)|(?:invalid|incorrect|no|missing) (?:x-)?api.key|couldn't sign in/i;

/** Undefined unless the error is recognised beyond doubt. */
export const adviceOn = (error = ''): string | undefined => KNOWN.find(([shape]) => shape.test(error))?.[1];

/** The same for an error that ended a model's call. */
export function adviceOnCall(error = ''): string | undefined {
  if (ABOUT_THE_KEY.test(error)) return t`Check the provider's key or login, then try again.`;
  if (ABOUT_THE_ACCOUNT.test(error) || /\b(402|429)\b|rate_limit/.test(error))
    return t`Check the account's balance and limits with the provider. A fallback model would answer meanwhile.`;
  const beside = faultBesideHistory(error);
  if (beside === 'tool') return t`Mend or remove the tool that it names, or its plugin or MCP server. No reset helps.`;
  if (beside === 'model') return t`Check the model's id and its options in the config. No reset helps.`;
  if (isRefusedRequest(error))
    return t`If the next turn is refused too and other sessions are answered, the history is at fault: start afresh with /new.`;
  if (/(?:request|run|turn) (?:has )?timed? ?out/i.test(error))
    return t`Check that the provider is reachable, or raise agents.defaults.timeoutSeconds.`;
  return adviceOn(error);
}
