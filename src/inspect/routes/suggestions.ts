import JSON5 from 'json5';
import type { Overlay } from '../../config/overlay.ts';
import { DM_SCOPES } from '../../config/schema.ts';
import { dmScopeOf } from '../../rules/routing.ts';
import type { Installation } from '../../storage/installation.ts';

const assignment = ({ path, value }: Overlay): string => `${path.join('.')}=${JSON5.stringify(value, { quote: '"' })}`;

/** What-if changes worth trying, by how they are typed: the advised ones together, each other scope, each link without a member. */
export function suggestedChanges(
  { config: { settings }, profile }: Installation,
  advised: readonly Overlay[],
): Map<string, readonly Overlay[]> {
  const { identityLinks = {} } = settings.session ?? {};
  const dmScope = dmScopeOf(settings, profile);
  const scopes = DM_SCOPES.filter((scope) => scope !== dmScope).map((value) => ({
    path: ['session', 'dmScope'],
    value,
  }));
  const unlinked = Object.entries(identityLinks).flatMap(([name, members]) =>
    members.map((member) => ({
      path: ['session', 'identityLinks', name],
      value: members.filter((other) => other !== member),
    })),
  );
  const choices = [...(advised.length > 0 ? [advised] : []), ...[...scopes, ...unlinked].map((change) => [change])];
  return new Map(choices.map((changes) => [changes.map(assignment).join(' and '), changes]));
}
