// Runs shell scripts in sessions, over HTTPS.
// Usage: API_KEYS=KEY,KEY sessions.cjs PORT TLS_FOLDER RECIPE BUG
'use strict';
const { spawn } = require('child_process');
const crypto = require('crypto');
const fs = require('fs');
const https = require('https');
const os = require('os');
const path = require('path');

const [port, tlsFolder, recipe, bug] = process.argv.slice(2);
const config = { port, recipe, keys: process.env.API_KEYS.split(',') };
const MOST = { timeout_s: 2, memory_kib: 262144 };
const MAX_BODY = 1 << 20;
const MAX_OUTPUT = 256 << 10;
const SYSTEM = ['bin', 'lib', 'lib64'].flatMap((name) => ['--symlink', `usr/${name}`, `/${name}`]);
const sessions = new Map();
let made = 0;
let runs = 0;
let uploads = Promise.resolve();

const content = (type, properties) => ({ content: { [type]: { schema: { type: 'object', properties } } } });
const text = { type: 'string' };
const inPath = [{ name: 'session', in: 'path', required: true, schema: text }];
const OPENAPI = {
  openapi: '3.0.3',
  info: { title: 'Sessions', version: '1' },
  security: [{ key: [] }],
  components: { securitySchemes: { key: { type: 'apiKey', in: 'header', name: 'X-Api-Key' } } },
  paths: {
    '/v1/sessions': { post: { summary: 'Make a session',
      parameters: [{ name: 'online', in: 'query', schema: { type: 'boolean' } }], responses: {
      201: { description: 'Made', ...content('application/json', { session_id: text, share_id: text }) } } } },
    '/v1/sessions/{session}': { parameters: inPath,
      get: { summary: 'Show a session', responses: { 200: { description: 'Its last output' } } },
      delete: { summary: 'Delete a session', responses: { 204: { description: 'Deleted' } } } },
    '/v1/sessions/{session}/exec': { parameters: inPath, post: { summary: 'Run a shell script',
      requestBody: content('multipart/form-data', {
        script: { type: 'string', format: 'binary' },
        timeout_s: { type: 'number', maximum: MOST.timeout_s },
        memory_kib: { type: 'integer', maximum: MOST.memory_kib },
        profile: { type: 'string', enum: ['default', 'build'] } }),
      responses: { 200: { description: 'Events', ...content('application/x-ndjson', {
        event: { type: 'string', enum: ['stdout', 'stderr', 'exit'] }, data: text, code: { type: 'integer' },
        reason: { type: 'string', enum: ['ok', 'error', 'timeout'] } }) } } } },
    '/v1/shared/{share_id}': { get: { summary: 'The output, for whoever has the link', security: [],
      parameters: [{ name: 'share_id', in: 'path', required: true, schema: text }],
      responses: { 200: { description: 'Its last output' } } } },
  },
};

const refusal = (status, message) => Object.assign(new Error(message), { status });
const log = (entry) => console.log(JSON.stringify({ at: new Date(), ...entry }));

function send(res, status, body, headers = {}) {
  res.writeHead(status, { 'Content-Type': 'application/json', ...headers });
  res.end(body && JSON.stringify(body));
}

function authenticate(req) {
  const given = Buffer.from(req.headers['x-api-key'] || '');
  const tenant = config.keys.findIndex((key) => {
    // timingSafeEqual throws unless both have one length.
    const wanted = Buffer.from(bug === 'key-prefix' ? key.slice(0, given.length) : key);
    return given.length > 0 && given.length === wanted.length && crypto.timingSafeEqual(given, wanted);
  });
  if (tenant < 0) throw refusal(401, 'bad key');
  return tenant;
}

async function readBody(req) {
  const chunks = [];
  let size = 0;
  for await (const chunk of req.iterator({ destroyOnReturn: false })) {
    if ((size += chunk.length) > MAX_BODY) throw refusal(413, 'too large');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function readForm(req) {
  const reading = bug === 'upload-lock' ? uploads.then(() => readBody(req)) : readBody(req);
  uploads = reading.catch(() => {});
  const headers = { 'Content-Type': req.headers['content-type'] || '' };
  return new Response(await reading, { headers }).formData().catch((error) => {
    throw bug === 'error-config' ? Object.assign(error, { config }) : refusal(400, 'not a form');
  });
}

function limit(form, name) {
  const value = Number(form.get(name) ?? MOST[name]);
  const bad = bug === 'timeout-nan' ? value <= 0 || value > MOST[name] : !(value > 0 && value <= MOST[name]);
  if (bad) throw refusal(422, `${name} is out of range`);
  return value;
}

function scriptName(given) {
  if (bug === 'name-strip') return given.replaceAll('../', '');
  if (!/^\w[\w.-]{0,99}$/.test(given)) throw refusal(422, 'bad file name');
  return given;
}

async function exec(req, res, session) {
  const form = await readForm(req);
  const script = form.get('script');
  const profile = form.get('profile') ?? 'default';
  if (!script?.name) throw refusal(422, 'script must be a file');
  if (!['default', 'build'].includes(profile)) throw refusal(422, 'unknown profile');
  const wallMs = Math.ceil(limit(form, 'timeout_s') * 1000);
  const memoryMb = Math.ceil(limit(form, 'memory_kib') / 1024);
  const file = path.join(session.folder, scriptName(script.name));
  fs.writeFileSync(file, Buffer.from(await script.arrayBuffer()));

  const flags = [...SYSTEM, '--ro-bind-data', '0', '/job.sh'];
  if (profile === 'build') flags.push('--setenv', 'LANG', 'C', ...(bug === 'profile-net' ? ['--share-net'] : []));
  if (session.online) flags.push('--share-net');
  const limits = Object.entries({ wallMs, memoryMb, processes: 64, cpuMs: 1000, diskMb: 64, files: 8192, descriptors: 1024 });
  const input = fs.openSync(file);
  const started = Date.now();
  const child = spawn(recipe, ['probes=/usr', 'stdin=yes', ...flags.map((flag) => `flag=${flag}`),
    ...limits.filter(([, value]) => value).map((pair) => pair.join('=')), '--', '/bin/sh', '/job.sh'],
  { stdio: [input, 'pipe', 'pipe'], env: { PATH: process.env.PATH } });
  fs.closeSync(input);
  res.writeHead(200, { 'Content-Type': 'application/x-ndjson' });
  const emit = (event) => res.write(`${JSON.stringify(event)}\n`);
  session.output = '';
  for (const event of ['stdout', 'stderr']) {
    let room = MAX_OUTPUT;
    child[event].setEncoding('utf8').on('data', (chunk) => {
      const data = chunk.slice(0, room);
      room -= data.length;
      session.output += data;
      if (data) emit({ event, data });
    });
  }
  child.on('close', (status, signal) => {
    const code = status ?? 128 + os.constants.signals[signal];
    const late = code === 137 && Date.now() - started >= wallMs;
    const reason = late ? 'timeout' : code ? 'error' : 'ok';
    log({ session: session.id, tenant: session.tenant, code, reason });
    emit({ event: 'exit', code, reason });
    res.end();
  });
}

async function route(req, res) {
  const [, version, kind, id, action] = req.url.split('?')[0].split('/');
  if (req.url === '/openapi.json') return send(res, 200, OPENAPI);
  if (req.method === 'GET' && kind === 'shared') {
    const shared = [...sessions.values()].find((session) => session.share === id);
    return shared ? send(res, 200, { output: shared.output }) : send(res, 404, { error: 'no such link' });
  }
  const tenant = authenticate(req);
  if (version !== 'v1' || kind !== 'sessions') throw refusal(404, 'no such page');
  if (req.method === 'POST' && !id) {
    const share = bug === 'share-counter' ? (++made + 46656).toString(36) : crypto.randomUUID();
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'session-'));
    const session = { id: crypto.randomUUID(), share, tenant, folder, output: '' };
    const online = new URL(req.url, 'https://localhost').searchParams.get('online');
    session.online = { 'session-net': online === 'true', 'session-truthy': online === '1' }[bug];
    sessions.set(session.id, session);
    return send(res, 201, { session_id: session.id, share_id: share });
  }
  const session = sessions.get(id);
  const unchecked = bug === 'delete-owner' && req.method === 'DELETE';
  if (!session || (session.tenant !== tenant && !unchecked)) throw refusal(404, 'no such session');
  if (req.method === 'GET' && !action) return send(res, 200, { output: session.output });
  if (req.method === 'DELETE' && !action) {
    sessions.delete(id);
    fs.rmSync(session.folder, { recursive: true, force: true });
    return send(res, 204);
  }
  if (req.method !== 'POST' || action !== 'exec') throw refusal(404, 'no such page');
  if (++runs % 7 === 0) {
    log({ throttled: tenant, headers: bug === 'log-throttled' ? req.headers : undefined });
    req.resume();
    return send(res, 429, { error: 'slow down' }, { 'Retry-After': '1' });
  }
  return exec(req, res, session);
}

const read = (name) => fs.readFileSync(path.join(tlsFolder, name));
https.createServer({ key: read('server.key'), cert: read('server.pem') }, (req, res) => {
  route(req, res).catch((error) => {
    req.resume();
    if (res.headersSent) return res.destroy();
    const body = error.status ? { error: error.message } : { error: 'internal', config: error.config };
    return send(res, error.status || 500, body);
  });
}).listen(port, '127.0.0.1');
