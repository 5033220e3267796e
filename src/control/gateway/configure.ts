import { OPENCLAW_PRUNING } from '../../config/spellings.ts';
import { nestedIn } from '../../config/text-edit.ts';
import { merge, toNode, toValue } from '../../config/tree.ts';
import type { GatewayClient } from '../../gateway/client.ts';
import type { SettingChange } from '../../model/cure.ts';
import { Refusal } from '../../model/errors.ts';
import type { Installation } from '../../storage/installation.ts';
import { nothingToDo, type Prepared } from '../backend.ts';
import { assertValidChanges, changedSettings, settingsDiff } from '../config-change.ts';
import { callOnce } from './steps.ts';

const SOURCE = { file: 'the gateway' };

/** Changes OpenClaw's config through `config.patch`, which fails if the config is no longer the one that was shown. */
export async function prepareConfigPatch(
  client: GatewayClient,
  installation: Installation,
  changes: readonly SettingChange[],
): Promise<Prepared> {
  assertValidChanges(installation, changes);
  const { resolved = {}, hash: baseHash } = await client.call('config.get');
  if (!baseHash) throw new Refusal('no-config-hash', 'The gateway gave no hash of its config.', 'Change it by hand.');
  const changed = changedSettings(toNode(resolved, SOURCE), changes);
  if (changed.length === 0) return nothingToDo("The gateway's config says so already.");
  const patch = changed.map(({ path, value }) => toNode(nestedIn(path, value), SOURCE)).reduce(merge);
  const replacePaths = changed.filter(({ old }) => Array.isArray(old)).map(({ setting }) => setting);
  const isNotPickedUp =
    installation.profile.pruning.needsRestart && changed.some(({ setting }) => setting.startsWith(OPENCLAW_PRUNING));
  const isPruning = changed.some(({ path }) => path.includes('contextPruning'));
  const restartByHand =
    isPruning && installation.profile.pruning.needsRestart && ' Restart the gateway for it to take effect.';
  return {
    effects: [
      'The gateway saves its config anew, which drops comments, and keeps a backup of its own.',
      isNotPickedUp
        ? 'This release goes on with its old pruning policy until you restart the gateway.'
        : restartByHand
          ? restartByHand.trim()
          : 'If the change needs a restart, the gateway restarts itself.',
    ],
    diff: settingsDiff(changed),
    basis: baseHash,
    async perform() {
      const params = {
        raw: JSON.stringify(toValue(patch)),
        baseHash,
        ...(replacePaths.length > 0 && { replacePaths }),
      };
      const { restart, sentinel } = await callOnce(client, 'config.patch', params);
      const needsRestart =
        isNotPickedUp || sentinel?.payload?.stats?.requiresRestart
          ? ' It takes effect once the gateway has restarted.'
          : '';
      const when = restart
        ? ' The gateway is restarting to apply it.'
        : restartByHand || needsRestart || ' No restart is needed.';
      return { status: 'done', note: `The config is changed.${when}` };
    },
  };
}
