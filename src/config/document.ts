import fs from 'node:fs';
import path from 'node:path';
import JSON5 from 'json5';
import { decodeFile, HOW_TO_CONVERT, NOT_UTF8 } from '../model/encoding.ts';
import { asFailure, systemCode } from '../model/errors.ts';
import type { Finding, Place } from '../model/finding.ts';
import { t } from '../model/language.ts';
import { isRecord, nestsDeeperThan } from '../model/lenient.ts';
import { inMib, LIMITS } from '../model/limits.ts';
import { isInside } from '../model/paths.ts';
import { isSecretName } from '../model/secrets.ts';
import { type Environment, expandHome, type Paths } from './discovery.ts';
import { type ConfigNode, merge, nodeAt, placeOf, toNode, toValue } from './tree.ts';
import { rememberSecrets, Variables } from './variables.ts';

/** The config as written, with includes and variables resolved, before any release has judged it. */
export interface ConfigDocument {
  root: ConfigNode;
  /** Every file that went into it or would have, for watching. */
  files: string[];
  env: Environment;
  problems: Finding[];
}

const INCLUDE = '$include';
const VARIABLE = /\$(\$?)\{([A-Z_][A-Z0-9_]*)\}/g;

function holdsSecret({ path: keys }: ConfigNode): boolean {
  const [name = '', parent] = keys.filter((key) => !/^\d+$/.test(key)).reverse();
  return isSecretName(name) || (parent === 'headers' && /auth|signature/i.test(name));
}

class DocumentReader {
  readonly files: string[] = [];
  readonly problems: Finding[] = [];

  constructor(
    private readonly includeRoots: string[],
    private readonly variables: Variables,
  ) {}

  /** `chain` holds the files that led here, outermost first. `at` is where in the config the file's value goes. */
  read(file: string, chain: string[], at: string[]): ConfigNode | undefined {
    try {
      if (fs.statSync(file).size > LIMITS.configFileBytes) {
        return this.reject({ file }, t`It is over ${inMib(LIMITS.configFileBytes)}.`, t`Split it with $include.`);
      }
      const { text, badLine } = decodeFile(fs.readFileSync(file));
      if (badLine) this.reject({ file, line: badLine }, t`The config ${NOT_UTF8}.`, HOW_TO_CONVERT);
      const value: unknown = JSON5.parse(text);
      if (nestsDeeperThan(value, LIMITS.configNesting)) {
        return this.reject({ file }, t`It nests over ${LIMITS.configNesting} levels deep.`, t`Flatten it.`);
      }
      if (chain.length === 0 && !isRecord(value)) {
        return this.reject({ file, line: 1 }, t`The config is not an object.`, t`Write it as { … }.`);
      }
      return this.resolve(toNode(value, { file, text }), [...chain, file], at);
    } catch (error) {
      if (error instanceof SyntaxError) {
        // The encoding is the cause, and is named already.
        if (this.problems.at(-1)?.file === file && this.problems.at(-1)?.fix === HOW_TO_CONVERT) return undefined;
        const line = (error as { lineNumber?: number }).lineNumber;
        const cause = error.message.replace(/^JSON5: /, '');
        return this.reject({ file, line }, t`The config does not parse: ${cause}.`, t`Correct the JSON5 at that line.`);
      }
      if (systemCode(error) === 'ENOENT') return undefined;
      const { message, hint } = asFailure(error, file);
      return this.reject({ file }, message, hint);
    }
  }

  private reject(place: Place, message: string, fix: string): undefined {
    this.problems.push({ code: 'invalid-config', severity: 'error', message, fix, ...place });
    return undefined;
  }

  private resolve(node: ConfigNode, chain: string[], at: string[]): ConfigNode {
    if (typeof node.scalar === 'string') return { ...node, scalar: this.substitute(node.scalar, node, at.join('.')) };
    const siblings = [...node.children].filter(([key]) => key !== INCLUDE);
    const own = {
      ...node,
      children: new Map(siblings.map(([key, child]) => [key, this.resolve(child, chain, [...at, key])])),
    };
    const include = node.children.get(INCLUDE);
    if (!include) return own;
    const targets = include.kind === 'array' ? [...include.children.values()] : [include];
    const included = targets.flatMap((target) => this.include(target, chain, at) ?? []);
    return included.length === 0 ? own : [...included, ...(siblings.length > 0 ? [own] : [])].reduce(merge);
  }

  private include(target: ConfigNode, chain: string[], at: string[]): ConfigNode | undefined {
    const refuse = (cause: string, fix: string): undefined =>
      this.reject(placeOf(target), t`$include ${JSON.stringify(toValue(target))} ${cause}.`, fix);
    if (typeof target.scalar !== 'string') return refuse(t`is not a path`, t`Give a path or a list of paths.`);
    const file = path.resolve(path.dirname(target.source.file), target.scalar);
    this.files.push(file);
    if (chain.includes(file)) return refuse(t`includes itself`, t`Break the cycle.`);
    if (chain.length > LIMITS.includeDepth) return refuse(t`is over ${LIMITS.includeDepth} files deep`, t`Nest fewer.`);
    if (!fs.existsSync(file)) return refuse(t`does not exist`, t`Paths are relative to the including file.`);
    if (!this.includeRoots.some((root) => fs.existsSync(root) && isInside(root, file))) {
      return refuse(t`is outside the config's directory`, t`Move it, or add its directory to OPENCLAW_INCLUDE_ROOTS.`);
    }
    return this.read(file, chain, at);
  }

  private substitute(value: string, node: ConfigNode, setting: string): string {
    const result = value.replace(VARIABLE, (written, escaped: string, name: string) => {
      if (escaped) return written.slice(1);
      const found = this.variables.valueIn(setting, name);
      if (!found) {
        const message = t`${setting} uses ${written}, which is not set here.`;
        const fix = t`Export ${name}, or put it in the .env file of the state directory.`;
        this.problems.push({ code: 'unset-variable', severity: 'info', message, fix, ...placeOf(node) });
      }
      return found || written;
    });
    if (holdsSecret(node) && !result.includes('${')) rememberSecrets(result);
    return result;
  }
}

/** `env.NAME` and `env.vars.NAME`. */
function variablesIn(root: ConfigNode): Environment {
  const written = ['env.vars', 'env'].flatMap((section) => [...(nodeAt(root, section)?.children ?? [])]);
  const isSet = (value: unknown): boolean => typeof value === 'string' && value.trim() !== '' && !value.includes('${');
  return Object.fromEntries(written.flatMap(([name, { scalar }]) => (isSet(scalar) ? [[name, `${scalar}`]] : [])));
}

export function readDocument({ configFile, stateDir, home }: Paths, processEnv: Environment): ConfigDocument {
  const outside = new Variables(stateDir, processEnv);
  const extraRoots = outside.env.OPENCLAW_INCLUDE_ROOTS?.split(path.delimiter).filter(Boolean) ?? [];
  const includeRoots = [path.dirname(configFile), ...extraRoots.map((root) => expandHome(root, home))];
  function readWith(variables: Variables): { root: ConfigNode; reader: DocumentReader; variables: Variables } {
    const reader = new DocumentReader(includeRoots, variables);
    return { root: reader.read(configFile, [], []) ?? toNode({}, { file: configFile }), reader, variables };
  }
  // The config can set variables for itself, also in a file that it includes.
  const first = readWith(outside);
  const inConfig = variablesIn(first.root);
  const { root, reader, variables } =
    Object.keys(inConfig).length === 0 ? first : readWith(new Variables(stateDir, processEnv, inConfig));
  const { env } = variables;
  const providers = [...(nodeAt(root, 'models.providers')?.children.keys() ?? [])];
  const problems = [...reader.problems, ...variables.misencodedFiles(), ...variables.ignoredLines(providers)];
  return { root, files: [configFile, ...reader.files, ...variables.files], env, problems };
}
