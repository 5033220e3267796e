// ink-table is CommonJS and require()s Ink, which is ESM with top-level await. The build and the tests both
// load it through this rewrite.
export const INK_TABLE_FILE = /node_modules[\\/]ink-table[\\/].*\.js$/;

const DEPENDENCIES = { ink: '* as', react: '', 'object-hash': '' };

export function inkTableAsModule(commonJs) {
  const names = Object.keys(DEPENDENCIES);
  const imports = names.map((name, index) => `import ${DEPENDENCIES[name]} dependency${index} from '${name}';`);
  const body = commonJs.replace(/require\("([^"]+)"\)/g, (_, name) => `dependency${names.indexOf(name)}`);
  return [
    ...imports,
    'const provided = {};',
    body.replace(/\bexports\b/g, 'provided'),
    'export default provided.default;',
  ].join('\n');
}
