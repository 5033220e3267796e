import type { Engine } from '../../engine/engine.ts';
import type { GatewayClient } from '../../gateway/client.ts';
import { ownerParams } from '../../gateway/session.ts';
import { t } from '../../model/language.ts';
import type { Target } from '../../model/session.ts';
import { nothingToDo, type Prepared } from '../backend.ts';
import { gatewayRowOf } from '../gateway/plan.ts';
import { callOnce } from '../gateway/steps.ts';
import { amendedSession } from './frame.ts';

const MODEL_OVERRIDE = `providerOverride modelOverride modelOverrideSource modelOverrideFallbackOriginProvider
  modelOverrideFallbackOriginModel fallbackNoticeSelectedModel fallbackNoticeActiveModel fallbackNoticeReason`.split(
  /\s+/,
);

export async function unpinOnFiles(engine: Engine, target: Target): Promise<Prepared> {
  const { files, row } = await amendedSession(engine, target);
  const session = { sessionKey: files.key, sessionId: row.sessionId };
  if (!row.modelOverride) return nothingToDo(t`The session has no model of its own.`, session);
  return {
    effects: [t`The session leaves ${row.modelOverride}, and the config chooses its model again.`],
    basis: row.modelOverride,
    async perform() {
      // The time stays, or an idle reset would be put off.
      await files.update(({ updatedAt }) => ({
        updatedAt,
        ...Object.fromEntries(MODEL_OVERRIDE.map((field) => [field, undefined])),
      }));
      return { ...session, status: 'done', note: t`It is back on the config's model.` };
    },
  };
}

export async function unpinAtGateway(client: GatewayClient, target: Target): Promise<Prepared> {
  const { sessionId, model } = (await gatewayRowOf(client, target, false)) ?? {};
  return {
    effects: [t`The session leaves ${model ?? t`its own model`}, and the config chooses its model again.`],
    basis: model,
    async perform() {
      await callOnce(client, 'sessions.patch', { key: target.key, ...ownerParams(target), model: null });
      return { sessionKey: target.key, sessionId, status: 'done', note: t`It is back on the config's model.` };
    },
  };
}
