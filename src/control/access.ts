import { Refusal } from '../model/errors.ts';
import { t } from '../model/language.ts';
import type { Abilities } from '../model/source.ts';

/** A gateway that owns the state directory, as far as is known. */
export interface GatewayPresence {
  /** For people: a pid or a URL. */
  name: string;
  /** Why it cannot take writes now. Absent once connected with the scopes needed. */
  obstacle?: { reason: string; hint: string };
}

interface AccessFacts {
  readOnly: boolean;
  owner: 'native' | 'openclaw';
  can: Abilities;
  gateway?: GatewayPresence;
}

export type Access =
  | { via: 'engine' | 'gateway'; route: string; asksFirst: boolean }
  | { via: 'none'; code: string; reason: string; hint: string };

/** Who may write. A live gateway is the only way in, even when it does not answer. */
export function decideAccess({ readOnly, owner, can, gateway }: AccessFacts): Access {
  if (readOnly)
    return { via: 'none', code: 'read-only', reason: t`--read-only is set.`, hint: t`Start again without it.` };
  if (gateway?.obstacle) return { via: 'none', code: 'state-owned', ...gateway.obstacle };
  if (gateway) return { via: 'gateway', route: t`the gateway (${gateway.name})`, asksFirst: true };
  if (!can.takeEngineWrites) {
    const hint = t`Start the gateway, or copy the session to a sandbox with "clawscope session fork SESSION DIR".`;
    return {
      via: 'none',
      code: 'needs-gateway',
      reason: t`OpenClaw's database is written only by its gateway, and none is running.`,
      hint,
    };
  }
  return owner === 'native'
    ? { via: 'engine', route: t`the built-in engine`, asksFirst: false }
    : {
        via: 'engine',
        route: t`the built-in engine, writing to OpenClaw's files (no gateway is running)`,
        asksFirst: true,
      };
}

export function assertWritable(access: Access): asserts access is Exclude<Access, { via: 'none' }> {
  if (access.via === 'none') throw new Refusal(access.code, access.reason, access.hint);
}
