"""A chain of certificates for a server on loopback: the files root, middle and server in the workspace."""

import ssl

CURVE = "ec -pkeyopt ec_paramgen_curve:P-256"


def make_root(adze, name="root", key=CURVE):
    adze.sh(f"openssl req -x509 -newkey {key} -nodes -subj '/O=Test/CN=Test root' -keyout {name}.key -out {name} 2>&1")


def serving_chain(adze, key=CURVE, address="127.0.0.1", days=1):
    make_root(adze, key=key)
    adze.sh(f"""exec 2>&1
        openssl req -x509 -newkey {key} -nodes -subj /CN=middle -keyout middle.key -out middle -CA root -CAkey root.key
        openssl req -newkey {key} -nodes -subj /CN=server -keyout server.key -addext subjectAltName=IP:{address} |
          openssl x509 -req -copy_extensions copy -CA middle -CAkey middle.key -days {days} -out server
        cat server middle > chain""")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(adze.work / "chain", adze.work / "server.key")
    return tls
