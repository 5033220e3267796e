import type { Settings } from '../../config/schema.ts';
import { t } from '../../model/language.ts';
import { fold, own } from '../../model/lenient.ts';
import { rosterOf } from '../agents.ts';
import type { Model } from '../model.ts';
import { type ModelUser, recordIn } from './choice.ts';

const OPENCLAWS_OWN = ['', 'openclaw', 'pi', 'auto', 'default'];
const PROGRAMS = { codex: 'Codex', 'codex-cli': 'Codex', 'claude-cli': 'Claude Code' };

/** A plugin in this slot chooses what the model is sent. */
function contextEngineOf(settings: Settings): string | undefined {
  const id = recordIn(recordIn(settings, 'plugins'), 'slots')?.contextEngine;
  return typeof id === 'string' && !['', 'legacy', 'none'].includes(fold(id)) ? t`The plugin ${id}` : undefined;
}

/** The program or plugin that builds this session's requests in OpenClaw's place, if one does. */
export function foreignRuntimeOf({ agentId, row }: ModelUser, model: Model, settings: Settings): string | undefined {
  const owners = [rosterOf(settings).find(({ id }) => id === agentId), settings.agents?.defaults];
  const entries = owners.map((owner) => recordIn(owner?.models, `${model.provider}/${model.id}`));
  const configured = [...entries, model.providerSettings]
    .map((holder) => recordIn(holder, 'agentRuntime')?.id)
    .find(Boolean);
  const runtime = [row.agentHarnessId, recordIn(row, 'agentRuntime')?.id, configured]
    .map((id) => fold(typeof id === 'string' ? id : ''))
    .find((id) => !OPENCLAWS_OWN.includes(id));
  return runtime ? (own(PROGRAMS, runtime) ?? runtime) : (own(PROGRAMS, model.provider) ?? contextEngineOf(settings));
}
