import type { Engine } from '../../engine/engine.ts';
import type { GatewayClient } from '../../gateway/client.ts';
import type { Amendment } from '../../model/cure.ts';
import { t } from '../../model/language.ts';
import type { Installation } from '../../storage/installation.ts';
import { assertKnownFormat } from '../../storage/write/marker.ts';
import type { Prepared } from '../backend.ts';
import { prepareConfigEdit, prepareConfigPatch } from './configure.ts';
import { amendAtGateway, amendOnFiles, cannot } from './frame.ts';
import { rebuild } from './rebuild.ts';
import { repairOnFiles } from './repair.ts';
import { rewindAtGateway, rewindOnFiles } from './rewind.ts';
import { notesAside } from './set-notes-aside.ts';
import { undoAtGateway, undoOnFiles } from './undo.ts';
import { unlock } from './unlock.ts';
import { unpinAtGateway, unpinOnFiles } from './unpin-model.ts';

export async function prepareOnFiles(engine: Engine, write: Amendment): Promise<Prepared> {
  const installation = engine.host.installation();
  assertKnownFormat(installation.paths.stateDir);
  switch (write.action) {
    case 'configure':
      return prepareConfigEdit(installation, write.changes);
    case 'unlock':
      return unlock(engine, write.file);
    case 'rebuild':
      return rebuild(engine, write.store);
    case 'unpin-model':
      return unpinOnFiles(engine, write.target);
    case 'set-notes-aside':
      return notesAside(engine, write.target);
    case 'rewind':
      return amendOnFiles(engine, write.target, (subject) => rewindOnFiles(subject, write));
    case 'undo':
      return amendOnFiles(engine, write.target, undoOnFiles);
    case 'repair':
      return amendOnFiles(engine, write.target, repairOnFiles);
  }
}

export async function prepareAtGateway(
  client: GatewayClient,
  installation: Installation,
  write: Amendment,
): Promise<Prepared> {
  switch (write.action) {
    case 'configure':
      return prepareConfigPatch(client, installation, write.changes);
    case 'rewind':
      return amendAtGateway(client, installation, write, (subject) => rewindAtGateway(subject, write));
    case 'undo':
      return amendAtGateway(client, installation, write, undoAtGateway);
    case 'unpin-model':
      return unpinAtGateway(client, write.target);
    case 'repair':
      throw cannot(t`repair a transcript`, installation, t`Rewind the session to before the fault, or reset it.`);
    default:
      throw cannot(t`change that file`, installation, t`Stop the gateway, and do it by hand.`);
  }
}
