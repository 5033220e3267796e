const Database = process.getBuiltinModule('node:sqlite')?.DatabaseSync ?? (await import('libsql')).default;
const database = new Database(process.argv[2]);

process.on('message', (sql) => {
  try {
    process.send({ rows: database.prepare(sql).all() });
  } catch (error) {
    process.send({ error: error.message });
  }
});
process.on('disconnect', () => database.close());
