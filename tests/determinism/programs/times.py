import asyncio
import time
from datetime import date, datetime

print(datetime.now().strftime("%F %T"), date.today())
began = time.monotonic()
time.sleep(3600)
asyncio.run(asyncio.sleep(1.5))
print(time.strftime("%T"), int((time.monotonic() - began) * 1000))
until = int(time.time()) + 2
while time.time() < until:
    pass
print(int(time.time()))
