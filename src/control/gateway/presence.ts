import fs from 'node:fs';
import { NOT_A_GATEWAY, Unreachable } from '../../gateway/errors.ts';
import { grants, type Hello } from '../../gateway/protocol.ts';
import type { Failure } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import type { GatewayLock } from '../../storage/gateway-lock.ts';
import type { GatewayPresence } from '../access.ts';

export interface GatewaySigns {
  url?: string;
  lock?: GatewayLock;
  /** Named by `--gateway`. */
  isNamed: boolean;
  /** This process has been connected to it as the owner. */
  wasOwner: boolean;
  hello?: Hello;
  /** Whether the sessions on screen are the ones that it serves. */
  isOurs: boolean;
  failure?: Failure;
}

type Obstacle = NonNullable<GatewayPresence['obstacle']>;

export const CONNECTING: Obstacle = { reason: t`Connecting to the gateway…`, hint: t`Wait a moment.` };

export const NOT_PAIRED_YET: Obstacle = {
  reason: t`The gateway can be asked once "clawscope pair", or a first write, has paired this device.`,
  hint: t`Run "clawscope pair".`,
};

export const NOT_SHOWN: Obstacle = {
  reason: t`The gateway is elsewhere, and these are local files.`,
  hint: t`To see its sessions, leave out --state-dir, or press @ in the terminal UI.`,
};

export const NO_ADMIN: Obstacle = {
  reason: t`The gateway does not grant the operator.admin scope.`,
  hint: t`On its machine, see what this device was granted with "openclaw devices list".`,
};

const elsewhere = (stateDir = t`a directory that it does not name`): Obstacle => ({
  reason: t`The gateway serves ${stateDir}, not this state directory.`,
  hint: t`To see and control its sessions, give --gateway URL without --state-dir.`,
});

function withoutConnection({ failure, wasOwner }: GatewaySigns): Obstacle {
  if (wasOwner && failure instanceof Unreachable) {
    return {
      reason: t`The connection to the gateway is lost. Reconnecting…`,
      hint: t`Nothing is written until it is back. If it was stopped for good, start clawscope again.`,
    };
  }
  if (failure) return { reason: failure.message, hint: failure.hint };
  return {
    reason: t`A gateway owns this state, and its lock names no port.`,
    hint: t`Give its address with --gateway or OPENCLAW_GATEWAY_PORT.`,
  };
}

/** Whether what was seen owns the state, and if so whether it takes writes. In doubt it owns it. */
export function judgePresence(signs: GatewaySigns): GatewayPresence | undefined {
  const { url, lock, isNamed, wasOwner, hello, isOurs, failure } = signs;
  const name = url ?? `pid ${lock?.pid}`;
  if (lock && (lock.role ?? 'gateway') !== 'gateway') {
    const reason = t`An OpenClaw command (${lock.role}, pid ${lock.pid}) is working on this state.`;
    return { name, obstacle: { reason, hint: t`Wait for it to end.` } };
  }
  const isCertain = lock !== undefined || isNamed || wasOwner;
  if (!hello) {
    return isCertain || failure?.code !== NOT_A_GATEWAY ? { name, obstacle: withoutConnection(signs) } : undefined;
  }
  if (!grants(hello, 'operator.admin')) return { name, obstacle: NO_ADMIN };
  if (isOurs) return { name };
  // A directory that is here is another one. One that is not may be this one, as a container sees it.
  const served = hello.snapshot?.stateDir;
  return !isCertain && served && fs.existsSync(served) ? undefined : { name, obstacle: elsewhere(served) };
}
