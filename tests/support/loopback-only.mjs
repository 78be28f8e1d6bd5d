// Loaded before a server that would listen on every interface. It takes a loopback port, and tells its parent which.
import { Server } from 'node:net';

const { listen } = Server.prototype;
Server.prototype.listen = function (port) {
  return listen.call(this, Number(port), '127.0.0.1', () => process.send(this.address().port));
};
